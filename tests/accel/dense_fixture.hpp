#pragma once

#include <gtest/gtest.h>

#include <cmath>

#include "factor/dense.hpp"
#include "gpu/arguments.hpp"
#include "solver/back_end.hpp"
#include "support/accel_structs.hpp"
#include "support/problems.hpp"
#include "support/reference.hpp"

namespace cholfact::test {

/// Random entries, with an odd stride whose spare rows must stay as they are.
struct Matrix {
  Matrix(Index row_count, Index column_count, unsigned seed = 1)
      : rows(row_count),
        columns(column_count),
        stride((rows + 2) | 1),
        values(random_vectors(stride, columns + 1, seed).values) {}

  /// Positive definite, and well conditioned as a triangle too.
  static Matrix dominant(Index n) {
    Matrix result(n, n, 7);
    for (Index j = 0; j < n; ++j) result.view()(j, j) = 4 + 4 * std::sqrt(n);
    return result;
  }

  [[nodiscard]] View view() { return {values.data(), rows, columns, stride}; }
  [[nodiscard]] View view(Range i, Range j) { return view().block(i, j); }

  Index rows;
  Index columns;
  Index stride;
  std::vector<Scalar> values;
};

/// Passes a view where accel.h wants a pointer.
class Argument {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Argument(View view) : matrix_(matrix_of(view)) {}
  Argument(Matrix& whole) : Argument(whole.view()) {}
  operator const accel_matrix*() const { return &matrix_; }
  // NOLINTEND(google-explicit-constructor)

 private:
  accel_matrix matrix_;
};

/// The dense routines of whichever libaccel is linked.
class DenseRoutines : public testing::Test {
 protected:
  /// With this little memory, pieces are one tile and a matrix of 200 x 200 never fits whole.
  static constexpr Count scarce = 420 << 10;
  static constexpr Count ample = 16 << 20;

  void SetUp() override {
    if (const std::string why = why_unavailable(); !why.empty()) GTEST_SKIP() << why;
    options_.cutoff = 1;
    options_.graph_batch = 4;
    open(ample);
  }
  void TearDown() override { accel_finalize(context_); }

  void open(Count memory) {
    accel_finalize(context_);
    options_.dense_memory = memory;
    ASSERT_EQ(accel_init(&options_, &context_), ACCEL_OK) << accel_message();
  }

  accel_status potrf(Argument a, accel_pivots* pivots = nullptr) {
    return accel_potrf(context_, a, pivots);
  }
  accel_status trsm(Argument l, Argument t) { return accel_trsm(context_, l, t); }
  accel_status trsm_syrk(Argument l, Argument t, Argument u, std::uint32_t mode = 0) {
    return accel_trsm_syrk(context_, l, t, u, mode);
  }
  accel_status gemm(Argument a, Argument b, Argument c, std::uint32_t mode = 0) {
    return accel_gemm(context_, a, b, c, mode);
  }
  accel_status flag(Argument a, std::uint32_t mode = 0) { return accel_flag(context_, a, mode); }
  accel_status unflag(Argument a, std::uint32_t mode = 0) {
    return accel_unflag(context_, a, mode);
  }
  accel_status flush(Argument a, std::uint32_t mode = 0) { return accel_flush(context_, a, mode); }
  [[nodiscard]] accel_counters counters() const { return counters_of(context_); }

  /// c -= a b^T, entry by entry.
  static void plain_gemm(ConstView a, ConstView b, View c, std::uint32_t mode = 0) {
    for (Index j = 0; j < c.columns; ++j) {
      const Index top = (mode & ACCEL_LOWER) != 0 ? j : 0;
      if ((mode & ACCEL_OVERWRITE) != 0) std::fill(&c(top, j), &c(c.rows, j), 0);
      for (Index k = 0; k < a.columns; ++k) {
        for (Index i = top; i < c.rows; ++i) c(i, j) -= a(i, k) * b(j, k);
      }
    }
  }

  /// It compares all of the memory, so a write outside the operand shows.
  static testing::AssertionResult agree(const Matrix& actual, const Matrix& expected) {
    const double difference = relative_difference(actual.values, expected.values);
    if (difference <= 1e-14) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "they differ by " << difference;
  }

  accel_options options_ = default_accel_options();
  accel_context* context_ = nullptr;
};

}  // namespace cholfact::test
