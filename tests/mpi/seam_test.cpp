#include "generators.hpp"
#include "mpi/aware_mpi.hpp"
#include "mpi/world.hpp"
#include "node.hpp"
#include "seam/faults.hpp"
#include "solver/back_end.hpp"
#include "support/text.hpp"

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
    EXPECT_EQ(device_.invalid_calls, 0);
    device_.device_count = 1;
    device_.first_device = 0;
    faults[0].strike(-1);
    is_mpi_aware = false;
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

TEST_F(SharedGpus, WithUCachingTheBlockSizeHardlyChangesTheBytes) {
  options_.accel_cutoff = 0;
  options_.accel_mode = AccelMode::offload;
  on_ranks(4, [&](const Communicator& ranks) {
    const auto bytes = [&](Index block_size, bool u_cache) {
      options_.block_size = block_size;
      options_.u_cache = u_cache;
      const AccelStatistics accel = factored(ranks, a_, options_).statistics().accel;
      return static_cast<double>(accel.bytes_to_device + accel.bytes_from_device);
    };
    const double narrow = bytes(8, true);
    EXPECT_LT(narrow, 1.2 * bytes(64, true));
    EXPECT_GT(bytes(8, false), 3 * narrow);
  });
}

TEST_F(SharedGpus, WhateverHappensToAnyCallTheAnswerIsRightOrTheErrorCommon) {
  const SymmetricMatrix a = matrices::generate("laplace3d:13");
  // Ordering anew would take much of each run.
  options_.permutation =
      factored(a, {.ordering = Ordering::metis, .permutation = {}, .accel = Accel::off})
          .permutation();
  options_.ordering = Ordering::given;
  options_.accel_cutoff = 24;
  options_.block_size = 48;
  on_ranks(4, [&](const Communicator& ranks) {
    // Returns whether the fault struck.
    const auto run = [&](const Options& options, const Fault& fault, int call, int victim) {
      SCOPED_TRACE(text("call ", call, " of rank ", victim, " ", fault.name));
      fault.strike(ranks.rank() == victim ? call : -1);
      int errors = 0;
      try {
        mpi::Solver solver = factored(ranks, a, options);
        expect_solves(ranks, solver, a);
      } catch (const Error& error) {
        ++errors;
        const std::string message = error.what();
        EXPECT_NE(message.find("injected"), std::string::npos) << message;
      }
      ranks.reduce(&errors, 1, MPI_INT, MPI_SUM);
      EXPECT_EQ(errors % ranks.size(), 0);
      EXPECT_EQ(device_.open_handles, 0);
      return ranks.largest(ranks.rank() == victim && Fault::has_struck() ? 1 : 0) == 1;
    };
    int victim = 0;
    const std::array usual = ways_to_use_a_gpu(options_, 4 * (540 << 10));
    std::vector<Options> ways(usual.begin(), usual.end());
    ways.emplace_back(options_).transport = Transport::pinned;
    for (const Options& options : ways) {
      for (const Fault& fault : faults) {
        int call = 0;
        while (run(options, fault, call, victim)) ++call;
        // A rank whose subtrees leave no room on its GPU makes the fewest calls.
        EXPECT_GT(call, 10) << fault.name << " on rank " << victim << " in way "
                            << &options - ways.data();
        victim = (victim + 1) % ranks.size();
      }
    }
  });
}

TEST_F(SharedGpus, TheTransportIsMpiIfThatIsAwareAndOneThatIsNamedIsRequired) {
  on_ranks(3, [&](const Communicator& ranks) {
    const auto transport_for = [&](Transport wanted) {
      options_.transport = wanted;
      mpi::Solver solver = factored(ranks, a_, options_);
      expect_solves(ranks, solver, a_, 11);
      return solver.statistics().transport;
    };
    EXPECT_EQ(transport_for(Transport::automatic), "ipc");
    EXPECT_TRUE(
        fails_with(ErrorKind::resource, "not CUDA-aware", [&] { transport_for(Transport::mpi); }));
    is_mpi_aware = true;
    EXPECT_EQ(transport_for(Transport::automatic), "mpi");
    EXPECT_EQ(transport_for(Transport::ipc), "ipc");
    EXPECT_EQ(transport_for(ranks.rank() == 1 ? Transport::pinned : Transport::mpi), "mpi+pinned");
  });
}

TEST_F(SharedGpus, SharesWithoutRoomAreOffloadedBesideResidentSubtrees) {
  options_.accel_cutoff = 12;
  on_ranks(4, [&](const Communicator& ranks) {
    const Count needed = factored(ranks, a_, options_).statistics().accel.device_bytes;
    // Rank 0 needs the most, since it has all of A.
    if (ranks.leads()) options_.accel_memory = needed;
    for (const AccelMode mode : {AccelMode::automatic, AccelMode::resident}) {
      options_.accel_mode = mode;
      mpi::Solver solver = factored(ranks, a_, options_);
      expect_solves(ranks, solver, a_);
      const Statistics statistics = solver.statistics();
      EXPECT_EQ(statistics.transport, "ipc+pinned+host");
      EXPECT_EQ(statistics.accel.cache_hits > 0, mode == AccelMode::automatic);
    }
  });
}

TEST_F(SharedGpus, OneRanksCpuTakesOverFromItsGpu) {
  on_ranks(3, [&](const Communicator& ranks) {
    for (const int call : {0, 30, 200}) {
      mpi::Solver solver = factored(ranks, a_, options_);
      faults[2].strike(ranks.rank() == 1 ? call : -1);
      solver.factorize(held_by(0, ranks, a_).values);
      expect_solves(ranks, solver, a_, 2);
      EXPECT_LT(solver.statistics().accel.flop_share, 0.9);
      EXPECT_EQ(solver.statistics().transport, "ipc+pinned+host");
    }
  });
}

TEST_F(SharedGpus, AFailedSolveOnOneRankIsAnErrorOnAllUntilTheNextFactorization) {
  on_ranks(3, [&](const Communicator& ranks) {
    mpi::Solver solver = factored(ranks, a_, options_);
    expect_solves(ranks, solver, a_);
    faults[2].strike(ranks.rank() == 2 ? 0 : -1);
    for (int attempt = 0; attempt < 2; ++attempt) {
      EXPECT_TRUE(fails_with(ErrorKind::other, "injected (on rank 2)",
                             [&] { expect_solves(ranks, solver, a_); }));
    }
    solver.factorize(held_by(0, ranks, a_).values);
    expect_solves(ranks, solver, a_);
  });
}

}  // namespace
}  // namespace cholfact::test
