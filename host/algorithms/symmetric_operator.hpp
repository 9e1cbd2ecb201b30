#pragma once

#include <cmath>
#include <span>

#include "cholfact/matrix.hpp"

// Products with A that judge or correct a solution.
namespace cholfact {

/// Sums over a long row would otherwise carry more rounding than the error being measured, and
/// products of extreme values would overflow.
using Wide = long double;

/// A + shift I, as the sums over its rows that the algorithms need. Its vectors have this process's
/// rows. Across ranks the calls are collective, and they allocate nothing.
class SymmetricOperator {
 public:
  explicit SymmetricOperator(Scalar shift) : shift_(shift) {}
  SymmetricOperator(const SymmetricOperator&) = delete;
  SymmetricOperator& operator=(const SymmetricOperator&) = delete;
  virtual ~SymmetricOperator() = default;

  /// y = (A + shift I) x.
  void multiply(const Scalar* x, std::span<Wide> y);

  void copy_diagonal(std::span<Wide> diagonal);

  /// For each row i, the sum of |a_ij| / (scale_i scale_j). `diagonal` is that of `copy_diagonal`,
  /// and is read only if there is a shift.
  void sum_magnitudes(const Scalar* scales, std::span<const Wide> diagonal, std::span<Wide> sums);

 protected:
  /// What the entry a_ij adds to the sum of row i, given a vector x.
  enum class Term {
    /// a_ij x_j.
    product,
    /// |a_ij| / (x_i x_j).
    magnitude,
    /// a_ij if i = j. x is null.
    diagonal
  };

  /// Sets each row's sum to that of its terms, without the shift.
  virtual void sum_rows(Term term, const Scalar* x, std::span<Wide> sums) = 0;

  /// Adds the terms of some entries of one triangle, and of their images in the other.
  /// for_each_entry(visit) must call visit(i, j, value) for each, with places in x and in the sums.
  template <class ForEachEntry>
  static void add_terms(Term term, const Scalar* x, Wide* sums,
                        const ForEachEntry& for_each_entry) {
    const auto add = [&](const auto& term_of) {
      for_each_entry([&](Count i, Count j, Scalar value) {
        sums[i] += term_of(i, j, value);
        if (i != j) sums[j] += term_of(j, i, value);
      });
    };
    switch (term) {
      case Term::product:
        return add([x](Count /*i*/, Count j, Wide value) { return value * x[j]; });
      case Term::magnitude:
        return add([x](Count i, Count j, Scalar value) { return std::abs(value) / x[i] / x[j]; });
      case Term::diagonal:
        return add([](Count i, Count j, Scalar value) { return i == j ? value : 0; });
    }
  }

 private:
  Scalar shift_;
};

/// A valid matrix that one process holds whole, and that must outlive this object.
class MatrixOperator final : public SymmetricOperator {
 public:
  explicit MatrixOperator(const SymmetricMatrix& a) : SymmetricOperator(0), a_(a) {}

 private:
  void sum_rows(Term term, const Scalar* x, std::span<Wide> sums) override;

  const SymmetricMatrix& a_;
};

/// The larger of the two, or NaN if either is.
inline Wide worse(Wide a, Wide b) {
  return std::isnan(b) || b > a ? b : a;
}

template <class Vector>
Wide infinity_norm(const Vector& vector) {
  Wide norm = 0;
  for (const Wide value : vector) norm = worse(norm, std::abs(value));
  return norm;
}

}  // namespace cholfact
