#pragma once

#include <algorithm>
#include <cstddef>
#include <exception>
#include <functional>
#include <span>
#include <vector>

#include "cholfact/types.hpp"

namespace cholfact {

/// Runs the work, and returns what it threw.
template <class Work>
std::exception_ptr attempt(const Work& work) noexcept {
  try {
    work();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

/// The processes that share a solver: one alone, or MPI ranks. Code that is written over this class
/// serves both. Its operations are *collective*: every process makes the same calls, in one order.
///
/// No process may be left waiting for one that has thrown. So whatever can fail, every allocation
/// included, runs inside `together` or `attempt`, and the exchanges between them cannot fail.
class Processes {
 public:
  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// The first process leads: it gets what is gathered.
  [[nodiscard]] bool leads() const { return rank() == 0; }

  /// If any process has a failure, throws it on all.
  virtual void agree(const std::exception_ptr& failure) const = 0;

  /// Runs this process's own work, and makes a failure of it common.
  template <class Work>
  void together(const Work& work) const {
    agree(attempt(work));
  }

  /// Replaces each number with the largest that any process has in its place.
  virtual void keep_largest(std::span<double> numbers) const = 0;

  /// The same with their sums.
  virtual void add_up(std::span<double> numbers) const = 0;

  [[nodiscard]] bool any(bool truth) const {
    double number = truth ? 1 : 0;
    keep_largest({&number, 1});
    return number > 0;
  }

  /// Returns every process's items, one's after another's, to the leader, and none to the others.
  template <class Item>
  [[nodiscard]] std::vector<Item> gather(std::span<const Item> own) const {
    std::vector<Item> all;
    gather_bytes(std::as_bytes(own), [&all](std::size_t bytes) {
      all.resize(bytes / sizeof(Item));
      return std::as_writable_bytes(std::span(all));
    });
    return all;
  }

  /// The same without a copy if there is only one process.
  template <class Item>
  [[nodiscard]] std::vector<Item> gather(std::vector<Item> own) const {
    return size() == 1 ? std::move(own) : gather(std::span<const Item>(own));
  }

  /// Calls room(total) on the leader, and fills what that returns with the bytes of all.
  using Room = std::function<std::span<std::byte>(std::size_t)>;
  virtual void gather_bytes(std::span<const std::byte> own, const Room& room) const = 0;

  /// The reverse: each process gets as many of the leader's bytes as it has room for.
  virtual void scatter_bytes(std::span<const std::byte> all, std::span<std::byte> own) const = 0;

  /// Gives all processes the leader's.
  virtual void broadcast_bytes(std::span<std::byte> bytes) const = 0;

 protected:
  ~Processes() = default;
};

/// A process on its own. What it throws comes out unchanged.
class OneProcess final : public Processes {
 public:
  [[nodiscard]] int rank() const override { return 0; }
  [[nodiscard]] int size() const override { return 1; }

  void agree(const std::exception_ptr& failure) const override {
    if (failure) std::rethrow_exception(failure);
  }

  void keep_largest(std::span<double> /*numbers*/) const override {}
  void add_up(std::span<double> /*numbers*/) const override {}

  void gather_bytes(std::span<const std::byte> own, const Room& room) const override {
    std::ranges::copy(own, room(own.size()).begin());
  }

  void scatter_bytes(std::span<const std::byte> all, std::span<std::byte> own) const override {
    std::ranges::copy(all, own.begin());
  }

  void broadcast_bytes(std::span<std::byte> /*bytes*/) const override {}
};

inline constexpr OneProcess one_process{};

}  // namespace cholfact
