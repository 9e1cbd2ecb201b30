#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "cholfact/matrix.hpp"
#include "factor/pivots.hpp"
#include "support/double_double.hpp"
#include "support/processes.hpp"
#include "support/thread_team.hpp"

// Products with A that judge or correct a solution. Their sums are in double-double, since a long
// row would otherwise carry more rounding than the error being measured.
namespace cholfact {

/// A + shift I, as the sums over its rows that the algorithms need. Its vectors have this process's
/// rows. Across ranks the calls are collective, and they allocate nothing. The bits do not depend
/// on the threads.
class SymmetricOperator {
 public:
  /// For a process with this many rows and entries, and at most this many threads.
  SymmetricOperator(const Processes& processes, Index rows, Count entries, Scalar shift,
                    int threads);
  SymmetricOperator(const SymmetricOperator&) = delete;
  SymmetricOperator& operator=(const SymmetricOperator&) = delete;
  virtual ~SymmetricOperator() = default;

  /// From now on the shift is this, plus the pivoting's for each row's sign. The signs must last.
  void set_shifts(Scalar shift, const Pivoting* pivoting) {
    shift_ = shift;
    pivoting_ = pivoting != nullptr ? *pivoting : Pivoting();
  }

  [[nodiscard]] const ThreadTeam& team() const { return team_; }

  /// Powers of two by which the entries of A and of x are multiplied as they are read.
  struct Scaling {
    int of_a;
    int of_x;
  };

  /// r = b - (A + shift I) x, rounded once, and scaled as the product is. b may be null, for zeros.
  /// r overlaps neither. A row overflows only if its result does.
  void residual(const Scalar* b, const Scalar* x, Scalar* r, Scaling scaling = {});

  /// Returns whether any of this process's is 0.
  virtual bool copy_diagonal(std::span<Scalar> diagonal);

  /// For each row i, the sum of |a_ij| / (scale_i scale_j). `diagonal` is that of `copy_diagonal`,
  /// and is read only if there is a shift.
  void sum_magnitudes(const Scalar* scales, std::span<const Scalar> diagonal,
                      std::span<Scalar> sums);

 protected:
  /// What the entry a_ij adds to the sum of row i, given a vector x.
  struct Term {
    enum class Kind {
      /// a_ij x_j, after scaling.
      product,
      /// |a_ij| / (x_i x_j).
      magnitude,
      /// a_ij if i = j. x is null.
      diagonal
    };
    Kind kind = Kind::product;
    Scaling scaling{};
  };

  /// Sets each row's sum to that of its terms, without the shift.
  virtual void sum_rows(Term term, const Scalar* x, std::span<DoubleDouble> sums) = 0;

  /// Does that for the entries of one triangle and their images in the other. Each thread owns a
  /// range of the rows, which count as `for_each_entry` does: for_each_entry(rows, visit) must call
  /// visit(i, j, value) for at least the entries with i or j among those, always in one order.
  template <class ForEachEntry>
  void add_terms(Term term, const Scalar* x, std::span<DoubleDouble> sums,
                 const ForEachEntry& for_each_entry) const {
    with_term(term, x, [&](const auto& add_term) {
      const Range all{0, static_cast<Index>(sums.size())};
      team_.for_each_piece(all, std::max(divide_up(all.size(), team_.size()), 1), [&](Range rows) {
        for (Index i = rows.begin; i < rows.end; ++i) sums[i] = {};
        for_each_entry(rows, [&](Index i, Index j, Scalar value) {
          if (rows.contains(i)) add_term(sums[i], i, j, value);
          if (rows.contains(j) && i != j) add_term(sums[j], j, i, value);
        });
      });
    });
  }

  /// Calls work(add), where add(sum, i, j, a_ij) adds that entry's term.
  template <class Work>
  static void with_term(Term term, const Scalar* x, const Work& work) {
    const Scalar of_a = std::ldexp(1.0, term.scaling.of_a);
    const Scalar of_x = std::ldexp(1.0, term.scaling.of_x);
    switch (term.kind) {
      case Term::Kind::product:
        return work([=](DoubleDouble& sum, Index /*i*/, Index j, Scalar a) {
          sum.add_product(a * of_a, x[j] * of_x);
        });
      case Term::Kind::magnitude:
        return work([=](DoubleDouble& sum, Index i, Index j, Scalar a) {
          sum.high += std::abs(a) / x[i] / x[j];
        });
      case Term::Kind::diagonal:
        return work(
            [](DoubleDouble& sum, Index i, Index j, Scalar a) { sum.high += i == j ? a : 0; });
    }
  }

  [[nodiscard]] Scalar shift_of(Index i) const {
    return shift_ +
           (pivoting_.signs.empty() ? 0 : accel_shift_for(&pivoting_.rule, pivoting_.signs[i]));
  }

 private:
  /// Calls visit(i, r_i) for each row of `residual`, whether it has overflowed or not.
  template <class Visit>
  void for_each_residual(const Scalar* b, const Scalar* x, Scaling scaling, const Visit& visit);

  const Processes& processes_;
  Scalar shift_;
  Pivoting pivoting_;
  ThreadTeam team_;
  std::vector<DoubleDouble> sums_;
};

/// A valid matrix that one process holds whole. It and the processes must outlive this object.
class MatrixOperator final : public SymmetricOperator {
 public:
  MatrixOperator(const Processes& processes, const SymmetricMatrix& a, int threads)
      : SymmetricOperator(processes, a.n, std::ssize(a.rows), 0, threads), a_(a) {}

 private:
  void sum_rows(Term term, const Scalar* x, std::span<DoubleDouble> sums) override;

  const SymmetricMatrix& a_;
};

/// For the threads' plain passes over vectors.
constexpr Index rows_per_task = 1 << 15;

/// The larger of the two, or NaN if either is.
inline double worse(double a, double b) {
  return std::isnan(b) || b > a ? b : a;
}

inline double infinity_norm(std::span<const Scalar> vector) {
  double norm = 0;
  for (const Scalar value : vector) norm = worse(norm, std::abs(value));
  return norm;
}

}  // namespace cholfact
