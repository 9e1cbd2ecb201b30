#include <algorithm>
#include <array>

#include "accel/plan_fixture.hpp"
#include "support/made_trees.hpp"

namespace cholfact::test {
namespace {

TEST_F(Plans, ClonesHoldFactorsOfTheirOwnWithTheBitsOfAFreshPlan) {
  const std::array expected{fresh_results(0), fresh_results(1), fresh_results(2)};
  std::vector<Plan> plans;
  plans.reserve(3);
  plans.push_back(plan());
  for (int p = 1; p < 3; ++p) plans.push_back(clone(plans.back()));
  // A GPU builds its graphs in the second round, and only replays them in the third.
  for (int round = 0; round < 3; ++round) {
    for (int p = 0; p < 3; ++p) factorize(plans[p], (p + round) % 3);
    for (int p = 0; p < 3; ++p) EXPECT_EQ(results_of(plans[p]), expected[(p + round) % 3]);
  }
}

TEST_F(Plans, ACloneStartsWithoutAFactorAndKeepsItsBadPivotToItself) {
  const Plan first = plan();
  factorize(first, 0);
  const Plan second = clone(first);
  std::vector<Scalar> x(a_.n);
  EXPECT_EQ(accel_solve(second.get(), 1, a_.n, b_.data(), x.data()), ACCEL_INVALID);
  EXPECT_EQ(accel_fetch_diagonal(second.get(), x.data()), ACCEL_INVALID);

  const accel_values indefinite = unsigned_values(a_.values.data(), -100);
  accel_pivots pivots = blank_pivots();
  pivots.failed_column = none;
  ASSERT_EQ(accel_factorize(second.get(), &indefinite, &pivots), ACCEL_OK);
  EXPECT_EQ(pivots.failed_column, 0);
  EXPECT_EQ(results_of(first), fresh_results(0));
}

TEST_F(Plans, AreReleasedInAnyOrderAndEachReturnsOneArena) {
  const std::array expected{fresh_results(0), fresh_results(1), fresh_results(2)};
  std::array order{0, 1, 2};
  do {
    std::vector<Plan> plans;
    plans.reserve(3);
    plans.push_back(plan());
    const Count first_bytes = counters().device_bytes;
    plans.push_back(clone(plans[0]));
    const Count clone_bytes = counters().device_bytes - first_bytes;
    EXPECT_GE(clone_bytes, description_.arena_size * scalar_bytes);
    plans.push_back(clone(plans[1]));
    for (int p = 0; p < 3; ++p) factorize(plans[p], p);

    int clones = 2;
    for (const int released : order) {
      EXPECT_EQ(counters().device_bytes, first_bytes + clones-- * clone_bytes);
      plans[released].reset();
      for (int p = 0; p < 3; ++p) {
        if (!plans[p]) continue;
        EXPECT_EQ(results_of(plans[p]), expected[p]);
        for (const int variant : {(p + 1) % 3, p}) {
          factorize(plans[p], variant);
          EXPECT_EQ(results_of(plans[p]), expected[variant]);
        }
      }
    }
    EXPECT_EQ(counters().device_bytes, 0);
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST_F(Plans, ACloneThatOutlivesItsOriginalCanBeCloned) {
  const Results expected = fresh_results(1);
  Plan latest = plan();
  const Count bytes = counters().device_bytes;
  for (int generation = 0; generation < 3; ++generation) {
    latest = clone(latest);
    EXPECT_EQ(counters().device_bytes, bytes);
    factorize(latest, 1);
    EXPECT_EQ(results_of(latest), expected);
  }
}

TEST_F(Plans, ACloneOfATreeWithABoundarySweepsAsItsOriginalDoes) {
  const MadeTree made = make_open_tree(70, 131);
  const ResidentPlan layout(made.tree);
  description_ = layout.describe(made.tree);
  const Index rows = made.tree.n() + made.tree.boundary;
  const std::vector<Scalar> b = random_vectors(rows, 2).values;
  const auto swept_by = [&](const Plan& plan) {
    const accel_values values = unsigned_values(made.a.values.data(), 0);
    accel_pivots pivots = blank_pivots();
    EXPECT_EQ(accel_factorize(plan.get(), &values, &pivots), ACCEL_OK);
    std::vector<Scalar> y = b;
    for (const accel_direction direction : {ACCEL_FORWARD, ACCEL_BACKWARD}) {
      EXPECT_EQ(accel_sweep(plan.get(), direction, 2, rows, y.data()), ACCEL_OK);
    }
    return y;
  };
  const Plan first = plan();
  const std::vector<Scalar> expected = swept_by(first);
  EXPECT_NE(expected, b);
  EXPECT_EQ(swept_by(clone(first)), expected);
}

TEST_F(Plans, ACloneThatDoesNotFitIsDeclinedAndChangesNothing) {
  const std::array expected{fresh_results(0), fresh_results(1)};
  {
    const Plan first = plan();
    const Plan second = clone(first);
    options_.memory_limit = counters().device_bytes;
  }
  open(ample);
  Plan first = plan();
  const Plan second = clone(first);
  factorize(first, 0);
  factorize(second, 1);
  accel_resident* third = first.get();
  EXPECT_EQ(accel_clone(first.get(), &third), ACCEL_DECLINED);
  EXPECT_EQ(accel_last_cause(), ACCEL_CAUSE_DEVICE_MEMORY);
  EXPECT_EQ(third, nullptr);
  EXPECT_EQ(counters().device_bytes, options_.memory_limit);
  EXPECT_EQ(results_of(first), expected[0]);
  EXPECT_EQ(results_of(second), expected[1]);

  first.reset();
  EXPECT_NE(clone(second), nullptr);
}

TEST_F(Plans, BadArgumentsOfCloneAndFactorizeAreRefused) {
  const Plan lasting = plan();
  accel_resident* refused = nullptr;
  EXPECT_EQ(accel_clone(nullptr, &refused), ACCEL_INVALID);
  EXPECT_EQ(accel_clone(lasting.get(), nullptr), ACCEL_INVALID);

  accel_values values = unsigned_values(a_.values.data(), 0);
  accel_pivots pivots = blank_pivots();
  EXPECT_EQ(accel_factorize(lasting.get(), nullptr, &pivots), ACCEL_INVALID);
  EXPECT_EQ(accel_factorize(lasting.get(), &values, nullptr), ACCEL_INVALID);
  values.size = 0;
  EXPECT_EQ(accel_factorize(lasting.get(), &values, &pivots), ACCEL_INVALID);

  const ResidentPlan layout(tree_, ResidentPlan::Kind::transient);
  description_ = layout.describe(tree_);
  EXPECT_EQ(accel_clone(plan().get(), &refused), ACCEL_INVALID);
  EXPECT_EQ(refused, nullptr);
}

}  // namespace
}  // namespace cholfact::test
