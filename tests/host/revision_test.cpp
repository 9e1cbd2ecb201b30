#include "analysis/revision/revision.hpp"

#include <gtest/gtest.h>

#include "changes.hpp"
#include "cholfact/cholfact.h"
#include "generators.hpp"
#include "support/checks.hpp"
#include "support/expectations.hpp"
#include "support/scramble.hpp"

namespace cholfact::test {
namespace {

Options quick_dissection_on(int threads) {
  return {.threads = threads,
          .ordering = Ordering::nd,
          .permutation = {},
          .accel = Accel::off,
          .ordering_effort = OrderingEffort::quick};
}

struct Analysed : Analysis {
  std::vector<Count> column_start;
};

Analysed analysis_of(const SymmetricMatrix& a) {
  AnalysisRun run(quick_dissection_on(2));
  return {analyse_pattern(a, quick_dissection_on(2), run), a.column_start};
}

/// One whose revisions may have any number of flops.
Analysed lenient_analysis_of(const SymmetricMatrix& a) {
  Analysed analysed = analysis_of(a);
  analysed.records.flops_per_row = HUGE_VAL;
  return analysed;
}

std::optional<Analysed> revised(const SymmetricMatrix& a, const Analysed& earlier,
                                int threads = 3) {
  AnalysisRun run(quick_dissection_on(threads));
  auto analysis = revise_analysis(a, earlier, cpu_costs, run, earlier.column_start);
  if (!analysis) return std::nullopt;
  return Analysed{std::move(*analysis), a.column_start};
}

/// The counts and the tree must be those that follow from its order and its supernodes.
void expect_true(const SymmetricMatrix& a, const Analysis& analysis) {
  const AssemblyTree& tree = analysis.tree;
  ASSERT_NO_THROW(check_permutation(tree.permutation, a.n));
  Workers alone(1);
  const Elimination expected = eliminate(graph_of(pattern_of(a), alone), tree.permutation, alone);
  EXPECT_EQ(analysis.statistics.nnz_l, expected.nnz_l);
  EXPECT_EQ(analysis.statistics.flops, expected.flops);
  const auto maps_of = [](const AssemblyTree& t) {
    return std::tie(t.row_start, t.rows, t.parent_positions, t.entry_start, t.entry_positions,
                    t.entry_sources, t.unread_values);
  };
  EXPECT_TRUE(maps_of(tree) ==
              maps_of(build_assembly_tree(pattern_of(a), {tree.permutation, tree.fronts}, alone)));
}

/// The entries of `a` that `b` lacks, as a share of `b`'s.
double share_added(const SymmetricMatrix& a, const SymmetricMatrix& b) {
  double added = 0;
  for (Index j = 0; j < a.n; ++j) {
    for (const Index i : pattern_of(a).column(j)) {
      added += j < b.n && std::ranges::binary_search(pattern_of(b).column(j), i) ? 0 : 1;
    }
  }
  return added / static_cast<double>(b.rows.size());
}

TEST(Revision, ARowsHashSumsItsNeighboursWhetherOrNotItHasTwins) {
  const SymmetricMatrix a = matrices::with_contact(matrices::generate("solid:6,6,6"), 900, 0.01);
  Workers workers(3);
  const Graph graph = graph_of(pattern_of(a), workers);
  Array<RowHash> expected(a.n);
  for (Index i = 0; i < a.n; ++i) {
    expected[i] = scramble(i);
    for (const Index j : graph.neighbours(i)) expected[i] += scramble(j);
  }
  EXPECT_TRUE(hash_rows(pattern_of(a), workers) == expected);
}

TEST(Revision, ALocalChangeCostsFewFlopsOnAnyNumberOfThreads) {
  for (const char* spec : {"laplace2d:150", "laplace3d:26"}) {
    SCOPED_TRACE(spec);
    const SymmetricMatrix a = matrices::generate(spec);
    const Analysed earlier = analysis_of(a);
    for (const auto change : {matrices::with_contact, matrices::remeshed}) {
      const SymmetricMatrix changed = change(a, a.n / 3 + 40, 0.01);
      EXPECT_NEAR(share_added(changed, a), 0.012, 0.0025);
      const Analysed again = revised(changed, earlier).value();
      expect_true(changed, again);
      EXPECT_LE(again.statistics.flops, analysis_of(changed).statistics.flops * 11 / 10);
      EXPECT_EQ(again.tree.permutation, revised(changed, earlier, 1).value().tree.permutation);
    }
  }
}

TEST(Revision, FindsASeparatorAgainAmongRenumberedRows) {
  const SymmetricMatrix a = matrices::generate("laplace3d:30");
  const Analysed earlier = analysis_of(a);
  const SymmetricMatrix changed = matrices::remeshed(a, earlier.tree.permutation[a.n - 300], 0.02);
  EXPECT_LE(revised(changed, earlier).value().statistics.flops,
            earlier.statistics.flops * 101 / 100);
}

TEST(Revision, LeadsASeparatorRoundADenserRegion) {
  const SymmetricMatrix a = matrices::generate("solid:40,40,1");
  const SymmetricMatrix changed = matrices::with_contact(a, a.n / 3 + 40, 0.01);
  expect_true(changed, revised(changed, analysis_of(a)).value());
}

TEST(Revision, AnyRunOfChangesKeepsTheTreeTrue) {
  Random random(1);
  for (const char* spec :
       {"laplace2d:50", "solid:5,4,4", "roads:5000", "cameras:1500", "groups:3000"}) {
    SCOPED_TRACE(spec);
    const SymmetricMatrix original = matrices::generate(spec);
    Analysed latest = lenient_analysis_of(original);
    int revisions = 0;
    for (int round = 0; round < 12; ++round) {
      // Each undoes the last, and so takes entries and rows away again.
      const auto change = round % 2 == 0 ? matrices::with_contact : matrices::remeshed;
      const SymmetricMatrix a =
          change(original, static_cast<Index>(random() % original.n), 0.002 * (round % 3));
      std::optional<Analysed> next = revised(a, latest);
      if (!next) continue;
      latest = std::move(*next);
      expect_true(a, latest);
      ++revisions;
    }
    EXPECT_GT(revisions, 3);
  }
}

TEST(Revision, JoinsAndPartsComponents) {
  const Index n = 4000;
  Edges apart = chain_edges(n);
  std::erase_if(apart,
                [](const auto& edge) { return std::max(edge.first, edge.second) % 1000 == 0; });
  Analysed latest = lenient_analysis_of(matrix_with(n, apart));
  for (const SymmetricMatrix& a : {matrix_with(n, chain_edges(n)), matrix_with(n + 9, apart),
                                   matrix_with(n, apart), matrix_with(n, apart)}) {
    latest = revised(a, latest).value();
    expect_true(a, latest);
  }
}

TEST(Revision, NoticesADiagonalEntryThatGoesOrComes) {
  const SymmetricMatrix a = matrices::generate("laplace2d:50");
  SymmetricMatrix without = a;
  const Index column = 700;
  without.rows.erase(without.rows.begin() + a.column_start[column]);
  for (Index j = column + 1; j <= a.n; ++j) --without.column_start[j];
  const Analysed again = revised(without, analysis_of(a)).value();
  expect_true(without, again);
  expect_true(a, revised(a, again).value());
}

TEST(Revision, IsGivenUpAfterAWideChangeOrWhereSeparatorsFail) {
  const SymmetricMatrix a = matrices::generate("laplace2d:80");
  const Analysed earlier = analysis_of(a);
  EXPECT_FALSE(revised(matrices::remeshed(a, 3000, 0.5), earlier));
  Edges edges = random_edges(a.n, 300, 1);
  for (Index j = 0; j < a.n; ++j) {
    for (const Index i : pattern_of(a).column(j).subspan(1)) edges.emplace_back(i, j);
  }
  EXPECT_FALSE(revised(matrix_with(a.n, edges), earlier));
}

TEST(Reanalysis, SolvesInEveryInterfaceAndLeavesASiblingAlone) {
  const SymmetricMatrix a = matrices::generate("laplace2d:160");
  const SymmetricMatrix changed = matrices::remeshed(a, 9000, 0.01);
  Solver solver;
  solver.reanalyse(a);
  Solver sibling;
  sibling.share_analysis(solver);
  solver.reanalyse(changed);
  solver.refactorize(changed);
  EXPECT_TRUE(solves(solver, changed));
  EXPECT_NE(solver.permutation(), factored(changed, {}).permutation());
  sibling.refactorize(a);
  EXPECT_TRUE(solves(sibling, a));

  cholfact_solver* handle = nullptr;
  ASSERT_EQ(cholfact_create(nullptr, &handle), CHOLFACT_OK);
  for (const SymmetricMatrix* each : {&a, &changed}) {
    const std::vector<Index> starts(each->column_start.begin(), each->column_start.end());
    EXPECT_EQ(
        cholfact_analyse32(handle, each->n, starts.data(), each->rows.data(), CHOLFACT_REANALYSE),
        CHOLFACT_OK);
  }
  Permutation order(changed.n);
  EXPECT_EQ(cholfact_export_p(handle, order.data()), CHOLFACT_OK);
  EXPECT_EQ(order, solver.permutation());
  cholfact_destroy(handle);
}

TEST(Reanalysis, SolvesWhenTheFormOfTheInputChanges) {
  const SymmetricMatrix a = matrices::generate("laplace2d:160");
  const SymmetricMatrix changed = matrices::with_contact(a, 9000, 0.01);
  // Rows that fall give the values other places than they have in the triangle.
  SymmetricMatrix falling = a;
  for (Index j = 0; j < a.n; ++j) {
    const auto [first, end] = std::pair(a.column_start[j], a.column_start[j + 1]);
    std::reverse(falling.rows.begin() + first, falling.rows.begin() + end);
    std::reverse(falling.values.begin() + first, falling.values.begin() + end);
  }
  Solver solver;
  for (const SymmetricMatrix* given :
       {&std::as_const(falling), &changed, &a, &std::as_const(falling)}) {
    solver.reanalyse(given->column_start, given->rows, {});
    solver.factorize(given->values);
    EXPECT_TRUE(solves(solver, given == &changed ? changed : a));
  }
}

}  // namespace
}  // namespace cholfact::test
