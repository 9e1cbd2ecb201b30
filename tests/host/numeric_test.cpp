#include <gtest/gtest.h>

#include <atomic>
#include <cmath>
#include <future>

#include "numeric/blas.hpp"
#include "numeric/multifrontal.hpp"
#include "support/checks.hpp"
#include "support/expectations.hpp"
#include "support/made_trees.hpp"
#include "support/problems.hpp"
#include "support/reference.hpp"

extern "C" {
__attribute__((weak)) int openblas_get_num_threads();
__attribute__((weak)) void openblas_set_num_threads(int threads);
}

namespace cholfact::test {
namespace {

void expect_dense_factor_and_solution(const SymmetricMatrix& a, const AssemblyTree& tree) {
  const Square expected = reference_cholesky(to_square(a, tree.permutation));
  for (const int threads : {1, 3}) {
    const CpuPlan plan(tree, threads);
    Multifrontal numeric(tree, plan);
    ASSERT_EQ(numeric.factor(a.values).failed_column, none);
    const HostFactor factor{&tree, &plan.panels, numeric.panels()};
    EXPECT_LE(relative_difference(to_square(factor), expected), 1e-13);

    for (const Index columns : {1, 5}) {
      const DenseMatrix known = random_vectors(a.n, columns);
      DenseMatrix x = multiply(a, known);
      const View view{x.values.data(), a.n, columns, a.n};
      substitute(factor, view, view);
      EXPECT_LE(relative_difference(x.values, known.values), 1e-11);
    }
  }
}

TEST(Multifrontal, MatchesDenseCholesky) {
  for (const auto& [name, a] : small_problems()) {
    SCOPED_TRACE(name);
    expect_dense_factor_and_solution(a, tree_of(a));
    expect_dense_factor_and_solution(a, tree_of(a, Ordering::natural));
  }
}

TEST(Multifrontal, MatchesDenseCholeskyAroundTheBlockSize) {
  for (const auto& [width, below] :
       Edges{{1, 1}, {3, 30}, {255, 257}, {256, 256}, {257, 1}, {515, 300}, {20, 775}}) {
    SCOPED_TRACE(testing::Message() << width << " + " << below);
    const MadeTree made = make_tree_around(width, below);
    expect_dense_factor_and_solution(made.a, made.tree);
  }
}

TEST(ThreadPool, RunsEachTaskOnceOnAWorkerOfItsOwn) {
  ThreadPool pool(4);
  for (Index count = 0; count < 200; ++count) {
    std::vector<int> runs(count);
    std::vector<std::atomic<int>> busy(4);
    std::atomic<int> clashes = 0;
    pool.for_each(count, [&](Index task, int worker) {
      clashes += busy.at(worker)++;
      ++runs[task];
      --busy[worker];
    });
    EXPECT_EQ(runs, std::vector(count, 1));
    EXPECT_EQ(clashes, 0);
  }
}

TEST(ThreadPool, CallersTakeTurnsWhetherThreadsSleepOrKeepLooking) {
  for (const int patience : {0, 30, 5000}) {
    ThreadPool pool(3, std::chrono::microseconds(patience));
    const auto call = [&] {
      std::vector<int> runs(7);
      for (int round = 0; round < 300; ++round) for_each_in(&pool, 7, [&](Index i) { ++runs[i]; });
      return runs;
    };
    std::future<std::vector<int>> other = std::async(std::launch::async, call);
    EXPECT_EQ(call(), std::vector(7, 300));
    EXPECT_EQ(other.get(), std::vector(7, 300));
  }
}

TEST(Checks, NameTheFirstValueThatIsNotFinite) {
  constexpr Index rows = 200'001;
  std::vector<Scalar> b(2 * Count{rows}, 1e308);
  const auto check = [&] { check_right_hand_sides({b.data(), rows, 2, rows}); };
  EXPECT_NO_THROW(check());
  b.back() = INFINITY;
  EXPECT_TRUE(fails_with(ErrorKind::bad_input, "200001", check));
  b[77'776] = NAN;
  EXPECT_TRUE(fails_with(ErrorKind::bad_input, "77777", check));
}

TEST(SerialBlas, RestoresTheCallersSetting) {
  if (openblas_get_num_threads == nullptr) GTEST_SKIP() << "the BLAS is not OpenBLAS";
  openblas_set_num_threads(2);
  const int callers = openblas_get_num_threads();
  {
    const SerialBlas outer;
    { const SerialBlas inner; }
    EXPECT_EQ(openblas_get_num_threads(), 1);
  }
  EXPECT_EQ(openblas_get_num_threads(), callers);
}

}  // namespace
}  // namespace cholfact::test
