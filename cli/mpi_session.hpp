#pragma once

#include <mpi.h>

#include <iostream>
#include <sstream>

namespace cholfact::cli {

/// MPI runs while this object lives, and what ranks other than 0 print is dropped.
class MpiSession {
 public:
  MpiSession() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    if (rank_ == 0) return;
    std::cout.rdbuf(&dropped_);
    std::cerr.rdbuf(&dropped_);
  }

  MpiSession(const MpiSession&) = delete;
  MpiSession& operator=(const MpiSession&) = delete;

  ~MpiSession() {
    std::cout.rdbuf(output_);
    std::cerr.rdbuf(errors_);
    // mpirun ends every rank once one exits with a failure, so rank 0 must have said why by then.
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
  }

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

 private:
  int rank_ = 0;
  int size_ = 0;
  std::streambuf* output_ = std::cout.rdbuf();
  std::streambuf* errors_ = std::cerr.rdbuf();
  std::stringbuf dropped_;
};

}  // namespace cholfact::cli
