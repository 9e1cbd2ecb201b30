#include "analysis/revision/revision.hpp"

#include <gtest/gtest.h>

#include "changes.hpp"
#include "cholfact/cholfact.h"
#include "generators.hpp"
#include "support/checks.hpp"
#include "support/expectations.hpp"

namespace cholfact::test {
namespace {

Options quick_dissection_on(int threads) {
  return {.threads = threads,
          .ordering = Ordering::nd,
          .permutation = {},
          .accel = Accel::off,
          .ordering_effort = OrderingEffort::quick};
}

Analysis analysis_of(const SymmetricMatrix& a) {
  AnalysisRun run(quick_dissection_on(2));
  return analyse_pattern(a, quick_dissection_on(2), run);
}

std::optional<Analysis> revised(const SymmetricMatrix& a, const Analysis& earlier,
                                int threads = 3) {
  AnalysisRun run(quick_dissection_on(threads));
  return revise_analysis(a, earlier, cpu_costs, run);
}

/// Building the tree has checked the number of each front's rows.
void expect_true_counts(const SymmetricMatrix& a, const Analysis& analysis) {
  ASSERT_NO_THROW(check_permutation(analysis.tree.permutation, a.n));
  Workers alone(1);
  const Elimination expected =
      eliminate(graph_of(pattern_of(a), alone), analysis.tree.permutation, alone);
  EXPECT_EQ(analysis.statistics.nnz_l, expected.nnz_l);
  EXPECT_EQ(analysis.statistics.flops, expected.flops);
}

TEST(Revision, ALocalChangeCostsFewFlopsOnAnyNumberOfThreads) {
  for (const char* spec : {"laplace2d:150", "laplace3d:26"}) {
    const SymmetricMatrix a = matrices::generate(spec);
    const Analysis earlier = analysis_of(a);
    for (const auto change : {matrices::with_contact, matrices::remeshed}) {
      const SymmetricMatrix changed = change(a, a.n / 3 + 40, 0.01);
      const Analysis again = revised(changed, earlier).value();
      expect_true_counts(changed, again);
      EXPECT_LE(again.statistics.flops, analysis_of(changed).statistics.flops * 11 / 10) << spec;
      EXPECT_EQ(again.tree.permutation, revised(changed, earlier, 1).value().tree.permutation);
    }
  }
}

TEST(Revision, AnyRunOfChangesKeepsTheCountsTrue) {
  Random random(1);
  for (const char* spec :
       {"laplace2d:50", "solid:5,4,4", "roads:5000", "cameras:1500", "groups:3000"}) {
    SCOPED_TRACE(spec);
    const SymmetricMatrix original = matrices::generate(spec);
    Analysis latest = analysis_of(original);
    latest.records.flops_per_row = HUGE_VAL;
    int revisions = 0;
    for (int round = 0; round < 12; ++round) {
      // Each undoes the last, and so takes entries and rows away again.
      const auto change = round % 2 == 0 ? matrices::with_contact : matrices::remeshed;
      const SymmetricMatrix a =
          change(original, static_cast<Index>(random() % original.n), 0.002 * (round % 3));
      std::optional<Analysis> next = revised(a, latest);
      if (!next) continue;
      latest = std::move(*next);
      expect_true_counts(a, latest);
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
  Analysis latest = analysis_of(matrix_with(n, apart));
  latest.records.flops_per_row = HUGE_VAL;
  for (const SymmetricMatrix& a : {matrix_with(n, chain_edges(n)), matrix_with(n + 9, apart),
                                   matrix_with(n, apart), matrix_with(n, apart)}) {
    latest = revised(a, latest).value();
    expect_true_counts(a, latest);
  }
}

TEST(Revision, IsGivenUpAfterAWideChangeOrWhereSeparatorsFail) {
  const SymmetricMatrix a = matrices::generate("laplace2d:80");
  const Analysis earlier = analysis_of(a);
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

}  // namespace
}  // namespace cholfact::test
