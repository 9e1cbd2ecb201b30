#include "generators.hpp"
#include "mpi/world.hpp"
#include "ordering/spread_mesh.hpp"
#include "parts/analysis.hpp"
#include "support/callers_arrays.hpp"

// Patterns that are large enough for the ranks to share their ordering.
namespace cholfact::test {
namespace {

using mpi::Communicator;

Options with_effort(OrderingEffort effort) {
  Options options;
  options.ordering_effort = effort;
  options.accel = Accel::off;
  options.threads = 1;
  return options;
}

/// A grid of triangles, whose diagonals lie at random. `first` is its first row.
Edges triangles(Index width, Index height, Index first = 0) {
  Random random(width);
  Edges edges;
  for (Index v = first; v < first + width * height; ++v) {
    const bool has_right = (v - first) % width + 1 < width;
    const bool has_below = (v - first) / width + 1 < height;
    if (has_right) edges.emplace_back(v + 1, v);
    if (has_below) edges.emplace_back(v + width, v);
    if (!has_right || !has_below) continue;
    edges.push_back(random() % 2 == 0 ? std::pair(v + width + 1, v) : std::pair(v + width, v + 1));
  }
  return edges;
}

/// Whether no rank needs the whole graph.
bool is_ordered_in_slices(const Communicator& ranks, const SymmetricMatrix& whole,
                          const Options& options) {
  const SymmetricMatrix& a = held_by(0, ranks, whole);
  AnalysisRun run(options);
  GpuForecast forecast(options, 0, 0);
  const mpi::Post post(ranks);
  const mpi::Input input = read_rows(ranks, {a.column_start, a.rows, {}}, run.workers());
  return order_spread_mesh(input.slice, {post, options, run, run.workers(), &forecast}).has_value();
}

/// Each row's pivot depends on the rows that are eliminated before it.
void expect_order_of_one_process(const Communicator& ranks, const SymmetricMatrix& a,
                                 const Options& options) {
  mpi::Solver solver = factored(ranks, a, options);
  expect_solves(ranks, solver, a);
  const std::vector<Scalar> pivots = solver.pivots();
  if (!ranks.leads()) return;
  const Solver alone = factored(a, options);
  EXPECT_EQ(solver.statistics().nnz_l, alone.statistics().nnz_l);
  EXPECT_EQ(solver.statistics().flops, alone.statistics().flops);
  EXPECT_TRUE(std::ranges::equal(pivots, alone.pivots(), [](Scalar one, Scalar other) {
    return std::abs(one / other - 1) < 1e-12;
  }));
}

TEST(SpreadAnalysis, AMeshStaysInSlicesAndGetsTheOrderOfOneProcess) {
  const Options options = with_effort(OrderingEffort::quick);
  const SymmetricMatrix shuffled =
      renumbered(matrix_with(20'000, triangles(200, 100)), random_permutation(20'000, 1));
  for (const auto& [count, a] : {std::pair(7, matrices::generate("laplace3d:27")),
                                 {3, shuffled},
                                 {2, matrix_with(17 * 17'000, triangles(17, 17'000))}}) {
    on_ranks(count, [&, &a = a](const Communicator& ranks) {
      EXPECT_TRUE(is_ordered_in_slices(ranks, a, options));
      expect_order_of_one_process(ranks, a, options);
    });
  }
}

TEST(SpreadAnalysis, WhatIsNoPlainMeshGetsThatOrderToo) {
  const Options options = with_effort(OrderingEffort::quick);
  constexpr Index n = 20'000;
  const auto mesh_with = [](const Edges& more, Index rows) {
    Edges edges = triangles(200, 100);
    edges.insert(edges.end(), more.begin(), more.end());
    return matrix_with(rows, edges);
  };
  Edges tails;
  for (Index v = 0; v < n / 4; ++v) tails.emplace_back(n + v, 4 * v);
  const std::vector<Problem> problems{{"two meshes", mesh_with(triangles(30, 30, n), n + 900)},
                                      {"a hub", mesh_with(arrow_edges(n + 1, n), n + 1)},
                                      {"a core", mesh_with(tails, n + n / 4)},
                                      {"twins", matrices::generate("solid:4,4,4")}};
  on_ranks(3, [&](const Communicator& ranks) {
    for (const auto& [name, a] : problems) {
      SCOPED_TRACE(name);
      EXPECT_FALSE(is_ordered_in_slices(ranks, a, options));
      expect_order_of_one_process(ranks, a, options);
    }
  });
}

TEST(SpreadAnalysis, ASharedSearchFindsThePermutationOfOneProcess) {
  const SymmetricMatrix a = matrix_with(48'000, triangles(300, 160));
  const Options options = with_effort(OrderingEffort::best);
  on_ranks(5, [&](const Communicator& ranks) {
    mpi::Solver solver(ranks.handle(), options);
    solver.analyse(held_by(0, ranks, a));
    const Permutation order = solver.permutation();
    if (!ranks.leads()) return;
    Solver alone(options);
    alone.analyse(a);
    EXPECT_EQ(order, alone.permutation());
  });
}

TEST(SpreadAnalysis, AnyRankCanCancelAtAnyStep) {
  const SymmetricMatrix a = matrix_with(48'000, triangles(300, 160));
  on_ranks(3, [&](const Communicator& ranks) {
    for (const OrderingEffort effort : {OrderingEffort::quick, OrderingEffort::best}) {
      for (const auto& [rank, share] : {std::pair(0, 0.2), {2, 0.1}, {1, 0.9}}) {
        Options options = with_effort(effort);
        options.on_analysis_progress = [&, rank = rank, share = share](double done) {
          if (ranks.rank() == rank && done >= share) throw std::runtime_error("enough");
        };
        mpi::Solver solver(ranks.handle(), options);
        EXPECT_TRUE(
            fails_with(ErrorKind::other, "enough", [&] { solver.analyse(held_by(0, ranks, a)); }));
      }
    }
  });
}

TEST(SpreadAnalysis, IsAsPredictedAndGivesTheSameBitsHoweverTheRowsAreHeld) {
  const SymmetricMatrix a = matrices::generate("laplace2d:160");
  const Options options = with_effort(OrderingEffort::automatic);
  on_ranks(4, [&](const Communicator& ranks) {
    EXPECT_TRUE(is_ordered_in_slices(ranks, a, options));
    const mpi::Solver whole = factored(ranks, a, options);
    const mpi::RankLoad predicted = mpi::predict(a, ranks.size(), options).ranks.at(ranks.rank());
    EXPECT_EQ(whole.counted_bytes_sent(), predicted.bytes_sent);
    EXPECT_EQ(whole.load().flops, predicted.flops);
    EXPECT_EQ(whole.load().predicted_bytes, predicted.predicted_bytes);
    for (const Stored stored : {Stored::upper, Stored::both}) {
      const CallersMatrix own(a, stored, {}, even_share(a.n, ranks), 1);
      mpi::Solver spread(ranks.handle(), options);
      own.analyse_with(spread);
      spread.factorize(own.values);
      EXPECT_EQ(spread.logdet(), whole.logdet());
    }
  });
}

}  // namespace
}  // namespace cholfact::test
