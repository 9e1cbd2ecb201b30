#include <cmath>
#include <map>

#include "generators.hpp"
#include "solver/back_end.hpp"
#include "support/expectations.hpp"

// The profile on every back end.
namespace cholfact::test {
namespace {

class Profiled : public testing::Test {
 protected:
  void SetUp() override {
    if (const std::string why = why_unavailable(); !why.empty()) GTEST_SKIP() << why;
    options_.accel = back_end();
    options_.threads = 3;
    options_.profile = true;
  }

  static std::map<std::string, ProfileEntry> by_work(const Solver& solver) {
    std::map<std::string, ProfileEntry> sums;
    for (const ProfileEntry& entry : solver.statistics().profile) {
      EXPECT_TRUE(std::isfinite(entry.seconds) && entry.seconds >= 0) << entry.work;
      EXPECT_TRUE(std::isfinite(entry.floor_seconds) && entry.floor_seconds >= 0) << entry.work;
      ProfileEntry& sum = sums[entry.work];
      sum.level = std::max(sum.level, entry.level);
      sum.seconds += entry.seconds;
      sum.flops += entry.flops;
      sum.bytes += entry.bytes;
      sum.floor_seconds += entry.floor_seconds;
    }
    return sums;
  }

  Options options_;
};

TEST_F(Profiled, CountsTheWorkOfEachKind) {
  // Two fronts of 100 pivots over 70 rows, which are the root's pivots.
  Edges edges = dense_edges(100, 270);
  for (const auto& [row, column] : dense_edges(0, 170)) {
    const auto moved = [](Index i) { return i < 100 ? i : i + 100; };
    if (std::min(row, column) < 100) edges.emplace_back(moved(row), moved(column));
  }
  const SymmetricMatrix a = matrix_with(270, edges);
  options_.ordering = Ordering::natural;
  const Solver solver = factored(a, options_);
  EXPECT_TRUE(solves(solver, a, 3));

  auto work = by_work(solver);
  const auto flops = static_cast<double>(solver.statistics().flops);
  const auto entries = static_cast<double>(solver.statistics().nnz_l);
  EXPECT_EQ(work["trsm"].flops, 2 * 100 * 100 * 70);
  EXPECT_EQ(work["update"].flops, 2 * 100 * 70 * 71);
  EXPECT_EQ(work["potrf"].flops + work["trsm"].flops + work["update"].flops, flops);
  // A is read, L is written, and two update matrices are written and read.
  EXPECT_EQ(work["assembly"].bytes, 8 * (entries + entries + 2 * 70 * 71));
  EXPECT_EQ(work["solve"].bytes, 2 * 8 * entries);
  EXPECT_EQ(work["solve"].flops, 3 * 4 * entries);
  for (const std::string kind : {"assembly", "potrf", "trsm", "update", "solve"}) {
    EXPECT_GT(work[kind].seconds, 0) << kind;
    EXPECT_GT(work[kind].floor_seconds, 0) << kind;
    EXPECT_EQ(work[kind].level, kind == "solve" ? -1 : 1) << kind;
  }
  const bool copies = back_end() == Accel::on;
  EXPECT_EQ(work["values"].bytes, copies ? 8 * entries : 0);
  EXPECT_EQ(work["vectors"].bytes, copies ? 2 * 3 * 8 * a.n : 0);
}

TEST_F(Profiled, HoldsOnlyTheLatestWork) {
  const SymmetricMatrix a = matrices::generate("laplace3d:8");
  Solver solver(options_);
  solver.analyse(a);
  EXPECT_TRUE(solver.statistics().profile.empty());
  solver.factorize(a.values);
  EXPECT_TRUE(solves(solver, a, 4));
  const double flops_of_four = by_work(solver)["solve"].flops;
  EXPECT_TRUE(solves(solver, a, 1));
  EXPECT_EQ(4 * by_work(solver)["solve"].flops, flops_of_four);
  solver.factorize(a.values);
  EXPECT_FALSE(by_work(solver).contains("solve"));
}

TEST_F(Profiled, LeavesTheBitsAsTheyAre) {
  for (const auto& [name, a] : small_problems()) {
    const DenseMatrix b = random_vectors(a.n, 2);
    Options plain = options_;
    plain.profile = false;
    const Solver without = factored(a, plain);
    const Solver with = factored(a, options_);
    EXPECT_EQ(with.solve(b).values, without.solve(b).values) << name;
    EXPECT_TRUE(without.statistics().profile.empty());
    EXPECT_EQ(with.statistics().accel.graph_launches, 0);
    EXPECT_EQ(by_work(with).contains("potrf"), a.n > 0) << name;
  }
}

}  // namespace
}  // namespace cholfact::test
