#pragma once

#include "input/slice.hpp"
#include "input/subset.hpp"

namespace cholfact::mpi {

/// The rows of other slices that one process needs to know of. Its *local* numbers count its own
/// rows and then these.
class Ghosts {
 public:
  Ghosts() = default;
  /// Collective. `needed` may have any rows, in any order.
  Ghosts(const Post& post, Slicing slicing, std::span<const Index> needed);

  [[nodiscard]] Range own() const { return own_; }
  [[nodiscard]] Index local_count() const { return own_.size() + set_.size(); }
  [[nodiscard]] Index local(Index row) const {
    return own_.contains(row) ? row - own_.begin : own_.size() + set_.number(row);
  }
  [[nodiscard]] Index global(Index local) const {
    return local < own_.size() ? own_.begin + local : rows_[local - own_.size()];
  }

  [[nodiscard]] Count count() const { return set_.size(); }
  /// How often this process's rows are ghosts of others.
  [[nodiscard]] Count count_elsewhere() const { return std::ssize(asked_.items); }

  /// Collective. Given an item for each of its own rows, gives one for each local number.
  template <class Item>
  void fill(const Post& post, Array<Item>& items) const {
    Array<Item> answers;
    post.together([&] {
      items.resize(local_count());
      answers.reserve(asked_.items.size());
      for (const Index row : asked_.items) answers.push_back(items[row - own_.begin]);
    });
    std::ranges::copy(post.exchange<Item>(answers, asked_.start).items,
                      items.begin() + own_.size());
  }

 private:
  Range own_;
  Subset set_;
  Array<Index> rows_;
  Mail<Index> asked_;
};

inline Ghosts::Ghosts(const Post& post, Slicing slicing, std::span<const Index> needed)
    : own_(slicing.rows(post.process())) {
  std::vector<Count> firsts;
  post.together([&] {
    set_ = Subset(slicing.n, [&](const auto& add) {
      for (const Index row : needed) {
        if (!own_.contains(row)) add(row);
      }
    });
    rows_ = set_.members();
    for (int process = 0; process <= post.size(); ++process) {
      firsts.push_back(set_.number(slicing.first(process)));
    }
  });
  asked_ = post.exchange<Index>(rows_, firsts);
}

}  // namespace cholfact::mpi
