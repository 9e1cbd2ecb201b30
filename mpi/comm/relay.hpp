#pragma once

#include <limits>
#include <optional>

#include "comm/messages.hpp"
#include "comm/post.hpp"

namespace cholfact::mpi {

/// For work that goes in many short rounds, each of which leaves a few items for other processes.
/// One collective call tells of the items, of failures, and of what is left to do.
template <class Item>
class Relay {
 public:
  static constexpr int finished = std::numeric_limits<int>::max();

  /// In a round, at most so many items go out, and so many arrive.
  Relay(const Post& post, Count most_out, Count most_in)
      : post_(post), out_(post.size()), in_(most_in), told_(post.size()), news_(post.size()) {
    if (post.size() == 1) return;
    messages_.emplace(*post.communicator(),
                      Traffic{2 * Count{post.size()}, (most_out + most_in) * Count{sizeof(Item)}});
  }

  void send(int process, Item item) { out_[process].push_back(item); }

  /// Collective. Each round calls work(arrived, stage), which returns the earliest stage at which
  /// it has left work, here or elsewhere. The next round's is the earliest of all processes'.
  template <class Work>
  void run(const Work& work) {
    Count arrived = 0;
    for (int stage = 0; stage != finished; arrived = pass_on()) {
      const std::exception_ptr failure =
          attempt([&] { stage = work(std::span<const Item>(in_).first(arrived), stage); });
      stage = earliest(failure ? failed : stage);
      if (stage == failed) post_.processes().agree(failure);
    }
  }

 private:
  static constexpr int failed = -1;

  struct News {
    Count items;
    Count stage;
  };

  int earliest(int stage) {
    if (!messages_) return stage;
    for (int peer = 0; peer < post_.size(); ++peer) told_[peer] = {std::ssize(out_[peer]), stage};
    MPI_Alltoall(told_.data(), 2, MPI_INT64_T, news_.data(), 2, MPI_INT64_T,
                 post_.communicator()->handle());
    return static_cast<int>(std::ranges::min(news_, {}, &News::stage).stage);
  }

  /// Returns how many have arrived.
  Count pass_on() {
    if (!messages_) return 0;
    Count arrived = 0;
    for (int peer = 0; peer < post_.size(); arrived += news_[peer++].items) {
      messages_->receive(in_.data() + arrived, news_[peer].items, peer, Tag::setup);
      messages_->send(out_[peer].data(), std::ssize(out_[peer]), peer, Tag::setup);
    }
    messages_->wait();
    for (std::vector<Item>& items : out_) items.clear();
    return arrived;
  }

  const Post& post_;
  std::vector<std::vector<Item>> out_;
  Array<Item> in_;
  std::vector<News> told_;
  std::vector<News> news_;
  std::optional<Messages> messages_;
};

}  // namespace cholfact::mpi
