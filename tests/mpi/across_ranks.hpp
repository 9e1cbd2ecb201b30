#pragma once

#include "mpi/world.hpp"
#include "solver/back_end.hpp"

namespace cholfact::test {

class AcrossRanks : public testing::Test {
 protected:
  void SetUp() override {
    if (const std::string why = why_unavailable(); !why.empty()) GTEST_SKIP() << why;
    options_.accel = back_end();
    options_.block_size = 16;
    options_.accel_cutoff = 12;
  }

  /// Returns the bytes that the ranks sent.
  Count expect_as_serial(const mpi::Communicator& ranks, const SymmetricMatrix& a) const {
    mpi::Solver solver = factored(ranks, a, options_);
    expect_logdet(solver.logdet(), serial_logdet(ranks, a));
    expect_solves(ranks, solver, a, 2);
    EXPECT_EQ(solver.counted_bytes_sent(), solver.load().bytes_sent);
    return ranks.largest(solver.counted_bytes_sent());
  }

  Options options_;
};

}  // namespace cholfact::test
