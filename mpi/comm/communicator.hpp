#pragma once

#include <mpi.h>

#include <exception>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/arithmetic.hpp"
#include "support/processes.hpp"

namespace cholfact::mpi {

inline bool is_running() {
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  return initialized != 0 && finalized == 0;
}

/// A communicator of our own, with its collective operations. The rules of Processes hold.
class Communicator final : public Processes {
 public:
  /// MPI counts in an int, so longer messages are split.
  static constexpr Count default_longest_message = Count{1} << 30;

  /// Duplicates the caller's.
  explicit Communicator(MPI_Comm callers, Count longest_message = default_longest_message);
  Communicator(Communicator&& other) noexcept;
  Communicator& operator=(Communicator&&) = delete;
  ~Communicator();

  /// The ranks that share this one's memory.
  [[nodiscard]] Communicator node() const;

  [[nodiscard]] MPI_Comm handle() const { return handle_; }
  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] Count longest_message() const { return longest_message_; }

  /// If any rank has a failure, throws that of the lowest such rank on all, as an Error.
  void agree(const std::exception_ptr& failure) const override;

  void keep_largest(std::span<double> numbers) const override {
    reduce(numbers.data(), static_cast<int>(numbers.size()), MPI_DOUBLE, MPI_MAX);
  }

  void add_up(std::span<double> numbers) const override {
    reduce(numbers.data(), static_cast<int>(numbers.size()), MPI_DOUBLE, MPI_SUM);
  }

  // In collectives.cpp.
  void gather_bytes(std::span<const std::byte> own, const Room& room) const override;
  void scatter_bytes(std::span<const std::byte> all, std::span<std::byte> own) const override;
  void broadcast_bytes(std::span<std::byte> bytes) const override;

  /// Combines every rank's items, in place. Every collective call of a solver starts with this, so
  /// it throws once MPI has been finalized, where MPI itself would abort.
  void reduce(void* items, int count, MPI_Datatype type, MPI_Op operation) const;

  [[nodiscard]] Count largest(Count value) const {
    reduce(&value, 1, MPI_INT64_T, MPI_MAX);
    return value;
  }

  template <class Item>
  void broadcast(Item& item, int root) const {
    static_assert(std::is_trivially_copyable_v<Item>);
    MPI_Bcast(&item, sizeof item, MPI_BYTE, root, handle_);
  }

  /// Every rank's item, on every rank.
  template <class Item>
  [[nodiscard]] std::vector<Item> all_gather(const Item& item) const {
    std::vector<Item> all;
    together([&] { all.resize(size_); });
    all_gather(item, all.data());
    return all;
  }

  /// The same into memory that has room for them.
  template <class Item>
  void all_gather(const Item& item, Item* all) const {
    static_assert(std::is_trivially_copyable_v<Item>);
    MPI_Allgather(&item, sizeof item, MPI_BYTE, all, sizeof item, MPI_BYTE, handle_);
  }

 private:
  struct Adopt {};
  Communicator(Adopt, MPI_Comm handle, Count longest_message);

  MPI_Comm handle_;
  Count longest_message_;
  int rank_ = 0;
  int size_ = 0;
};

/// The ranks of a solver, and those among them that share this one's memory.
struct Ranks {
  const Communicator& all;
  const Communicator& node;
};

}  // namespace cholfact::mpi
