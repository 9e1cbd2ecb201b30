#include "comm/node.hpp"
#include "generators.hpp"
#include "mpi/world.hpp"
#include "seam/stand_in.hpp"

namespace cholfact::test {
namespace {

using mpi::Communicator;

class SharedGpus : public testing::Test {
 protected:
  SharedGpus() {
    options_.accel = Accel::on;
    options_.ordering = Ordering::metis;
    options_.block_size = 16;
    device_.opened_device = -1;
  }

  void TearDown() override {
    EXPECT_EQ(device_.open_handles, 0);
    device_.device_count = 1;
    device_.first_device = 0;
    device_.failing_call = -1;
  }

  stand_in::Controls& device_ = stand_in::controls();
  const SymmetricMatrix a_ = matrices::generate("laplace3d:16");
  Options options_;
};

TEST_F(SharedGpus, RanksTakeTheVisibleGpusInTurn) {
  device_.device_count = 2;
  device_.first_device = 4;
  on_ranks(3, [&](const Communicator& ranks) {
    const AccelStatistics accel = factored(ranks, a_, options_).statistics().accel;
    EXPECT_EQ(device_.opened_device, 4 + ranks.rank() % 2);
    EXPECT_EQ(device_.memory_limit,
              ranks.rank() == 1 ? device_.capacity.load() : device_.capacity / 10 * 9 / 2);
    EXPECT_EQ(accel.device, "stand-in");
    EXPECT_GT(accel.flop_share, 0);
    EXPECT_LT(accel.flop_share, 1);
  });
}

TEST_F(SharedGpus, OnlyAFewOpenOneGpuAndTheyDivideItsLimit) {
  options_.accel_memory = Count{1} << 30;
  on_ranks(12, [&](const Communicator& ranks) {
    mpi::Solver solver = factored(ranks, a_, options_);
    expect_solves(ranks, solver, a_);
    const bool opens = ranks.rank() < mpi::most_ranks_per_gpu;
    EXPECT_EQ(device_.opened_device, opens ? 0 : -1);
    EXPECT_TRUE(!opens || device_.memory_limit == options_.accel_memory / mpi::most_ranks_per_gpu);
    EXPECT_TRUE(solver.statistics().accel.used);
    EXPECT_EQ(solver.statistics().accel.reason, "");
  });
}

TEST_F(SharedGpus, RanksThatEachSeeAnotherGpuDoNotShare) {
  on_ranks(12, [&](const Communicator& ranks) {
    device_.first_device = ranks.rank();
    factored(ranks, a_, options_);
    EXPECT_EQ(device_.opened_device, ranks.rank());
    EXPECT_EQ(device_.memory_limit, device_.capacity);
  });
}

TEST_F(SharedGpus, OnFailsEverywhereIfOneRankHasNone) {
  on_ranks(3, [&](const Communicator& ranks) {
    device_.device_count = ranks.rank() == 1 ? 0 : 1;
    EXPECT_TRUE(fails_with(ErrorKind::resource, "no GPU was found (on rank 1)",
                           [&] { factored(ranks, a_, options_); }));
  });
}

TEST_F(SharedGpus, SmallSubtreesDoNotWakeIt) {
  options_.accel = Accel::automatic;
  on_ranks(3, [&](const Communicator& ranks) {
    const int calls = device_.calls;
    const AccelStatistics accel = factored(ranks, a_, options_).statistics().accel;
    EXPECT_EQ(device_.calls, calls);
    EXPECT_FALSE(accel.used);
    EXPECT_NE(accel.reason.find("too small"), std::string::npos);
  });
}

TEST_F(SharedGpus, OneRanksCpuTakesOverFromItsGpu) {
  on_ranks(3, [&](const Communicator& ranks) {
    // The calls are factor, fetch, and the two sweeps.
    for (const int call : {0, 1, 2, 3}) {
      mpi::Solver solver = factored(ranks, a_, options_);
      const double share = solver.statistics().accel.flop_share;
      if (ranks.rank() == 1) device_.failing_call = device_.calls + call;
      device_.failure = call < 2 ? ACCEL_FAILED : ACCEL_DECLINED;
      solver.factorize(held_by(0, ranks, a_).values);
      expect_solves(ranks, solver, a_, 2);
      EXPECT_EQ(solver.statistics().accel.flop_share < share, call < 2);
    }
  });
}

TEST_F(SharedGpus, AFailedSweepOnOneRankIsAnErrorOnAll) {
  on_ranks(3, [&](const Communicator& ranks) {
    mpi::Solver solver = factored(ranks, a_, options_);
    if (ranks.rank() == 2) device_.failing_call = device_.calls.load();
    device_.failure = ACCEL_FAILED;
    EXPECT_TRUE(fails_with(ErrorKind::other, "injected (on rank 2)",
                           [&] { expect_solves(ranks, solver, a_); }));
    expect_solves(ranks, solver, a_);
  });
}

}  // namespace
}  // namespace cholfact::test
