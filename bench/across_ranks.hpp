#pragma once

#include "cholfact/mpi.hpp"
#include "contender.hpp"
#include "mpi_session.hpp"

namespace cholfact::bench {

/// A contender that mpirun starts. Rank 0 has A, b and x.
class AcrossRanks : public Contender {
 public:
  void on_leader(const std::function<void()>& work) override {
    mpi::together(MPI_COMM_WORLD, [&] {
      if (session_.rank() == 0) work();
    });
  }

  void synchronize() override { MPI_Barrier(MPI_COMM_WORLD); }

  Count largest(Count own) override {
    MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
    return own;
  }

 protected:
  [[nodiscard]] std::string on_ranks() const {
    return " on " + std::to_string(session_.size()) + " ranks";
  }

 private:
  cli::MpiSession session_;
};

}  // namespace cholfact::bench
