#include <limits>

#include "generators.hpp"
#include "mpi/world.hpp"
#include "rank_solver.hpp"
#include "support/text.hpp"

// The cooperative code on cases that the real costs would leave to one rank, and its messages.
namespace cholfact::test {
namespace {

using mpi::Communicator;

/// Sharing a front looks so cheap that even the smallest are shared.
constexpr mpi::SharingCosts eager{.latency = 0, .slowdown = -0.9};

/// Returns the most cooperative fronts that any rank has a share of.
Count expect_solves_eagerly(const Communicator& ranks, const SymmetricMatrix& whole,
                            const Options& options) {
  const SymmetricMatrix& a = held_by(0, ranks, whole);
  mpi::RankSolver solver(Communicator(ranks.handle(), ranks.longest_message()), ranks.node(),
                         Options(options));
  solver.analyse_with({a.column_start, a.rows}, eager);
  solver.factorize({a.values});
  expect_logdet(solver.logdet(), serial_logdet(ranks, whole));
  EXPECT_EQ(solver.problem().bytes_sent(), solver.problem().load().bytes_sent);

  const DenseMatrix b = random_vectors(a.n, 3);
  DenseMatrix x = b;
  solver.solve(b.values, x.values);
  EXPECT_LE(backward_error(a, x, b), 1e-14);

  // From nothing, so that a wrong residual would show.
  DenseMatrix refined{a.n, 3, std::vector<Scalar>(b.values.size())};
  solver.refine(a.values, Memory::host, {b.values.data(), a.n, 3}, {refined.values.data(), a.n, 3},
                3);
  EXPECT_LE(backward_error(a, refined, b), 2e-16);
  EXPECT_NEAR(solver.condition(a.values, Memory::host).scaled / solver.condition(a).scaled, 1,
              1e-14);
  return ranks.largest(std::ssize(solver.problem().analysis().part.shares));
}

TEST(CooperativeFronts, EveryShapeOnGridsOfEveryKind) {
  for (const auto& [count, block_size] : {std::pair(2, 1), {5, 7}, {8, 3}, {12, 40}, {17, 11}}) {
    Options options;
    options.block_size = block_size;
    on_ranks(count, [&](const Communicator& ranks) {
      for (const auto& [name, a] : small_problems()) {
        SCOPED_TRACE(name);
        const Count shares = expect_solves_eagerly(ranks, a, options);
        // The trees of a forest can balance as they are.
        EXPECT_TRUE(shares > 0 || tree_of(a).forest.children(none).size() != 1);
      }
    });
  }
}

TEST(CooperativeFronts, ThreeRowsOnEightRanksAndAChainOfShares) {
  Options options;
  options.ordering = Ordering::natural;
  options.block_size = 1;
  on_ranks(8, [&](const Communicator& ranks) {
    EXPECT_EQ(expect_solves_eagerly(ranks, matrix_with(3, dense_edges(0, 3)), options), 1);
    EXPECT_GT(expect_solves_eagerly(ranks, matrix_with(300, chain_edges(300)), options), 20);
  });
}

TEST(CooperativeFronts, SeveralStripsAndBlocksOfAnySize) {
  const SymmetricMatrix a = matrices::generate("laplace3d:26");
  const SymmetricMatrix dense = matrix_with(1400, dense_edges(0, 1400));
  on_ranks(4, [&](const Communicator& ranks) {
    for (const int block_size : {100, 700, std::numeric_limits<int>::max()}) {
      SCOPED_TRACE(text("block size ", block_size));
      Options options;
      options.block_size = block_size;
      options.threads = 2;
      EXPECT_GT(expect_solves_eagerly(ranks, a, options), 0);
      EXPECT_EQ(expect_solves_eagerly(ranks, dense, options), 1);
    }
  });
}

TEST(Messages, EveryKindIsSplitAtTheLimit) {
  Options options;
  options.block_size = 16;
  on_ranks(4, [&](const Communicator& ranks) {
    const Communicator splitting(ranks.handle(), 1001);
    EXPECT_GT(expect_solves_eagerly(splitting, matrices::generate("laplace3d:10"), options), 0);
  });
}

TEST(Messages, LongOnesAreCopiedFromTheSendersMemoryIfAnyRankWantsThat) {
  constexpr Count size = 100'001;
  on_ranks(3, [&](const Communicator& ranks) {
    const Communicator node = ranks.node();
    EXPECT_FALSE(mpi::NodeMemory(node, ranks.rank(), size, false).exists());
    EXPECT_FALSE(mpi::NodeMemory(node, ranks.rank(), Count{1} << 50, true).exists());
    const mpi::NodeMemory memory(node, ranks.rank(), size, ranks.rank() == 1);
    EXPECT_TRUE(memory.exists());
    mpi::Messages messages(ranks, {4, 2 * size * scalar_bytes}, {&memory, ThreadTeam(2)});
    const int previous = (ranks.rank() + 2) % 3;
    // Each round overwrites what the round before sent.
    for (int round = 0; memory.exists() && round < 20; ++round) {
      std::iota(memory.own(), memory.own() + size, round + ranks.rank());
      std::vector<Scalar> received(size);
      for (const Range part : {Range{0, 7}, Range{7, size}}) {
        messages.send(memory.own() + part.begin, part.size(), (ranks.rank() + 1) % 3,
                      mpi::Tag::panel);
        messages.receive(&received[part.begin], part.size(), previous, mpi::Tag::panel);
      }
      messages.test();
      EXPECT_EQ(received.back(), 0);
      messages.wait();
      std::vector<Scalar> expected(size);
      std::iota(expected.begin(), expected.end(), round + previous);
      EXPECT_EQ(received, expected);
    }
  });
}

TEST(Messages, OverTwoGibibytesArrive) {
  on_ranks(2, [&](const Communicator& ranks) {
    // The sender's pages stay untouched but for the marks, and so take little memory.
    constexpr Count size = (Count{1} << 28) + 5;
    constexpr Count step = (size - 1) / 20;
    const Buffer buffer(size, "a long message");
    mpi::Messages messages(ranks, {1, size * scalar_bytes});
    if (ranks.rank() == 0) {
      for (Count i = 0; i < size; i += step) buffer.data()[i] = static_cast<Scalar>(i + 1);
      messages.send(buffer.data(), size, 1, mpi::Tag::setup);
    } else {
      messages.receive(buffer.data(), size, 0, mpi::Tag::setup);
    }
    messages.wait();
    for (Count i = 0; i < size; i += step) EXPECT_EQ(buffer.data()[i], static_cast<Scalar>(i + 1));
    EXPECT_EQ(buffer.data()[size - 1], size);
  });
}

}  // namespace
}  // namespace cholfact::test
