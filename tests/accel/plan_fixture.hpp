#pragma once

#include <memory>

#include "accel/dense_fixture.hpp"
#include "generators.hpp"
#include "gpu/resident_plan.hpp"

namespace cholfact::test {

/// Resident plans of one tree, in whichever libaccel is linked. A *variant* is a number that
/// chooses the values and the shift of a matrix with that tree.
class Plans : public DenseRoutines {
 protected:
  using Plan = std::unique_ptr<accel_resident, decltype(&accel_release)>;
  /// A solution, followed by the diagonal of L.
  using Results = std::vector<Scalar>;

  Plan plan() {
    accel_resident* made = nullptr;
    EXPECT_EQ(accel_plan(context_, &description_, &made), ACCEL_OK) << accel_message();
    return {made, accel_release};
  }

  static Plan clone(const Plan& original) {
    accel_resident* made = nullptr;
    EXPECT_EQ(accel_clone(original.get(), &made), ACCEL_OK) << accel_message();
    return {made, accel_release};
  }

  static Scalar shift_of(int variant) { return 0.25 * variant; }
  [[nodiscard]] std::vector<Scalar> entries_of(int variant) const {
    std::vector<Scalar> entries = a_.values;
    for (Scalar& entry : entries) entry *= 1 + variant;
    return entries;
  }

  /// Returns log det.
  double factorize(const Plan& plan, int variant) const {
    const std::vector<Scalar> entries = entries_of(variant);
    const accel_values values = unsigned_values(entries.data(), shift_of(variant));
    accel_pivots pivots = blank_pivots();
    EXPECT_EQ(accel_factorize(plan.get(), &values, &pivots), ACCEL_OK) << accel_message();
    EXPECT_EQ(pivots.failed_column, none);
    return pivots.logdet;
  }

  [[nodiscard]] Results results_of(const Plan& plan) const {
    Results results(2 * b_.size());
    EXPECT_EQ(accel_solve(plan.get(), 1, a_.n, b_.data(), results.data()), ACCEL_OK);
    EXPECT_EQ(accel_fetch_diagonal(plan.get(), results.data() + a_.n), ACCEL_OK);
    return results;
  }

  /// The results of a plan that has no clones, after a check that its solution is right.
  Results fresh_results(int variant) {
    const Plan fresh = plan();
    factorize(fresh, variant);
    Results x = results_of(fresh);
    const std::vector<Scalar> entries = entries_of(variant);
    std::vector<Scalar> product(a_.n);
    for (Index j = 0; j < a_.n; ++j) {
      product[j] += shift_of(variant) * x[j];
      for (Count p = a_.column_start[j]; p < a_.column_start[j + 1]; ++p) {
        const Index i = a_.rows[p];
        product[i] += entries[p] * x[j];
        if (i != j) product[j] += entries[p] * x[i];
      }
    }
    EXPECT_LE(relative_difference(product, b_), 1e-13);
    return x;
  }

  /// It has both small and tiled fronts.
  const SymmetricMatrix a_ = matrices::generate("laplace3d:10");
  const std::vector<Scalar> b_ = random_vectors(a_.n, 1).values;
  const AssemblyTree tree_ = tree_of(a_);
  const ResidentPlan layout_{tree_};
  accel_tree description_ = layout_.describe(tree_);
};

}  // namespace cholfact::test
