#pragma once

#include <vector>

#include "comm/communicator.hpp"

namespace cholfact::mpi {

/// A stretch of memory for each rank of a node, which the others there can read: an MPI window.
class NodeMemory {
 public:
  /// Collective on the node, which must outlive it, as is the destructor. `rank` is this one's
  /// number among all ranks. Unless some rank of the node wants it and there is room, no rank gets
  /// any.
  NodeMemory(const Communicator& node, int rank, Count scalars, bool wanted);
  NodeMemory(const NodeMemory&) = delete;
  NodeMemory& operator=(const NodeMemory&) = delete;
  ~NodeMemory();

  [[nodiscard]] bool exists() const { return window_ != MPI_WIN_NULL; }
  [[nodiscard]] Scalar* own() const { return own_; }

  /// Null if that rank is on another node, or if there is no memory.
  [[nodiscard]] const Scalar* of(int rank) const;

  /// A writer calls this before its message says that the data is there, and a reader after.
  void synchronize() const { MPI_Win_sync(window_); }

 private:
  struct Member {
    int rank;
    bool wants;
    Count bytes;
    Scalar* memory;
  };

  MPI_Comm node_;
  std::vector<Member> members_;
  MPI_Win window_ = MPI_WIN_NULL;
  Scalar* own_ = nullptr;
  Count own_bytes_ = 0;
};

}  // namespace cholfact::mpi
