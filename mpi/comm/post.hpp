#pragma once

#include <numeric>
#include <utility>
#include <vector>

#include "comm/archive.hpp"
#include "comm/communicator.hpp"
#include "support/array.hpp"
#include "support/view.hpp"

namespace cholfact::mpi {

/// Lists of items, one after another.
template <class Item>
struct Mail {
  [[nodiscard]] int size() const { return static_cast<int>(start.size() - 1); }
  [[nodiscard]] std::span<Item> operator[](int list) {
    return std::span(items).subspan(start[list], start[list + 1] - start[list]);
  }
  [[nodiscard]] std::span<const Item> operator[](int list) const {
    return std::span(items).subspan(start[list], start[list + 1] - start[list]);
  }

  Array<Item> items;
  std::vector<Count> start;
};

/// Sorts items into lists, in which they keep their order. It calls write(send) twice, which must
/// call send(list, item) for the same items each time.
template <class Item, class Write>
Mail<Item> sorted_mail(int lists, const Write& write) {
  Mail<Item> mail{{}, std::vector<Count>(lists + 2)};
  write([sizes = &mail.start[1] + 1](int list, const Item& /*item*/) { ++sizes[list]; });
  std::partial_sum(mail.start.begin(), mail.start.end(), mail.start.begin());
  mail.items.resize(mail.start.back());
  write([items = mail.items.data(), next = &mail.start[1]](int list, const Item& item) {
    items[next[list]++] = item;
  });
  mail.start.pop_back();
  return mail;
}

/// Structs that hold vectors, each with the rank or the process that it is for.
template <class Letter>
using Letters = std::vector<std::pair<int, Letter>>;

/// The processes that make an analysis, and their mail. Usually each is one of the ranks that the
/// analysis is for. In a prediction one stands in for all, and MPI is not called.
///
/// All that moves items is collective. The functions that it is given may throw.
class Post {
 public:
  explicit Post(const Communicator& communicator)
      : communicator_(&communicator), ranks_(communicator.size()) {}
  explicit Post(int ranks) : ranks_(ranks) {}

  /// Null for a stand-in.
  [[nodiscard]] const Communicator* communicator() const { return communicator_; }
  [[nodiscard]] const Processes& processes() const {
    if (communicator_ != nullptr) return *communicator_;
    return one_process;
  }
  [[nodiscard]] int process() const { return processes().rank(); }
  [[nodiscard]] int size() const { return processes().size(); }
  [[nodiscard]] bool leads() const { return processes().leads(); }

  [[nodiscard]] int ranks() const { return ranks_; }
  /// Those for which this process works.
  [[nodiscard]] Range own_ranks() const { return {process(), process() + ranks_ / size()}; }
  [[nodiscard]] int process_of(int rank) const { return communicator_ != nullptr ? rank : 0; }

  template <class Work>
  void together(const Work& work) const {
    processes().together(work);
  }
  template <class Work>
  void on_leader(const Work& work) const {
    together([&] {
      if (leads()) work();
    });
  }

  /// These replace each number with what all processes have in its place.
  void add_up(std::span<Index> numbers) const { reduce(numbers, MPI_INT32_T, MPI_SUM); }
  void add_up(std::span<Count> numbers) const { reduce(numbers, MPI_INT64_T, MPI_SUM); }
  void keep_largest(std::span<Index> numbers) const { reduce(numbers, MPI_INT32_T, MPI_MAX); }

  /// All processes' items, merged in their order.
  template <class Item>
  [[nodiscard]] Item merged(Item own) const {
    if (communicator_ == nullptr) return own;
    const std::vector<Item> all = communicator_->all_gather(own);
    own = all.front();
    for (const Item& item : std::span(all).subspan(1)) own.merge(item);
    return own;
  }

  /// Gives all processes the leader's.
  template <class Item>
  void broadcast(Item& item) const {
    static_assert(std::is_trivially_copyable_v<Item>);
    if (communicator_ != nullptr) communicator_->broadcast(item, 0);
  }
  template <class Item>
  void broadcast(std::vector<Item>& items) const {
    std::size_t size = items.size();
    broadcast(size);
    together([&] { items.resize(size); });
    if (communicator_ != nullptr)
      communicator_->broadcast_bytes(std::as_writable_bytes(std::span(items)));
  }

  /// Sends each process the items from its place in `start` to the next. Returns a list from each.
  template <class Item>
  [[nodiscard]] Mail<Item> exchange(std::span<const Item> items,
                                    std::span<const Count> start) const {
    Mail<Item> mail;
    move_bytes(std::as_bytes(items), start, sizeof(Item), mail.start, [&mail](std::size_t bytes) {
      mail.items.resize(bytes / sizeof(Item));
      return std::as_writable_bytes(std::span(mail.items));
    });
    return mail;
  }

  /// The same for what write(send) sends, as for `sorted_mail`.
  template <class Item, class Write>
  [[nodiscard]] Mail<Item> exchange(const Write& write) const {
    return sorted_and_sent<Item>(size(), write);
  }

  /// The same for items that are sent to ranks. Returns a list for each of `own_ranks`, in the
  /// order of the senders.
  template <class Item, class Write>
  [[nodiscard]] Mail<Item> deliver(const Write& write) const {
    Mail<Item> mail = sorted_and_sent<Item>(ranks_, write);
    if (communicator_ != nullptr) mail.start.erase(mail.start.begin() + 1, mail.start.end() - 1);
    return mail;
  }

  /// Sends processes the letters that write() returns. They arrive in the order of the senders.
  template <class Letter, class Write>
  [[nodiscard]] std::vector<Letter> send_letters(const Write& write) const;

 private:
  template <class Number>
  void reduce(std::span<Number> numbers, MPI_Datatype type, MPI_Op operation) const {
    if (communicator_ == nullptr) return;
    communicator_->reduce(numbers.data(), static_cast<int>(numbers.size()), type, operation);
  }

  template <class Item, class Write>
  [[nodiscard]] Mail<Item> sorted_and_sent(int lists, const Write& write) const {
    Mail<Item> mail;
    together([&] { mail = sorted_mail<Item>(lists, write); });
    if (size() == 1) return mail;
    return exchange<Item>(mail.items, mail.start);
  }

  void move_bytes(std::span<const std::byte> sent, std::span<const Count> start, Count item_size,
                  std::vector<Count>& arrived, const Processes::Room& room) const;

  const Communicator* communicator_ = nullptr;
  int ranks_;
};

template <class Letter, class Write>
std::vector<Letter> Post::send_letters(const Write& write) const {
  std::vector<Letter> letters;
  Mail<std::byte> mail;
  together([&] {
    Letters<Letter> written = write();
    if (size() == 1) {
      for (auto& [to, letter] : written) letters.push_back(std::move(letter));
      return;
    }
    mail.start.resize(size() + 1);
    for (const auto& [to, letter] : written) mail.start[to + 1] += archived_size(letter);
    mail.items.resize(std::reduce(mail.start.begin(), mail.start.end()));
    std::exclusive_scan(mail.start.begin(), mail.start.end(), mail.start.begin(), Count{0});
    for (auto& [to, letter] : written) {
      Count& next = mail.start[to + 1];
      next = write_archive(std::exchange(letter, {}), &mail.items[next]) - mail.items.data();
    }
  });
  if (size() == 1) return letters;
  mail = exchange<std::byte>(mail.items, mail.start);
  together([&] {
    const std::byte* next = mail.items.data();
    while (next != mail.items.data() + mail.items.size()) {
      next = read_archive(letters.emplace_back(), next);
    }
  });
  return letters;
}

}  // namespace cholfact::mpi
