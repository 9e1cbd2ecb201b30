#pragma once

#include "cholfact/eigen_base.hpp"

// Solvers for Eigen. eigen_base.hpp describes the members that both have.
namespace cholfact {

/// Takes the place of Eigen::SimplicialLLT or Eigen::CholmodSupernodalLLT. Like those it reads the
/// triangle UpLo, and reports failures through info(). With Lower | Upper, both must agree.
/// Eigen::NaturalOrdering keeps the matrix's order, and any other Ordering leaves it to options().
template <class Matrix, int Part = Eigen::Lower, class Ordering = void>
class SupernodalLLT
    : public detail::Supernodal<SupernodalLLT<Matrix, Part, Ordering>, Matrix, Part, Ordering, 0> {
 public:
  SupernodalLLT() = default;
  explicit SupernodalLLT(const Matrix& a) { this->compute(a); }
};

/// Takes the place of Eigen::SimplicialLDLT in the same way. It regularizes a pivot of 0, where
/// that one fails, and refines its solutions. options().matrix_type may also be
/// CHOLFACT_SEMIDEFINITE.
template <class Matrix, int Part = Eigen::Lower, class Ordering = void>
class SupernodalLDLT : public detail::Supernodal<SupernodalLDLT<Matrix, Part, Ordering>, Matrix,
                                                 Part, Ordering, Eigen::UnitDiag> {
 public:
  using VectorType = Eigen::VectorXd;

  SupernodalLDLT() = default;
  explicit SupernodalLDLT(const Matrix& a) { this->compute(a); }

  /// Between an analysis and a factorization: says whether each row's pivot should be positive (1)
  /// or negative (-1). A pivot with the other sign is regularized.
  SupernodalLDLT& setSigns(const Eigen::VectorXi& signs) {
    this->expect_signs(signs);
    return *this;
  }

  /// As factorize(), with an offset for each of those two kinds of row in place of setShift()'s.
  void factorizeShifted(const Matrix& a, double positive_rows, double negative_rows) {
    this->factorize_with(a, [=](cholfact_solver* solver, const double* values) {
      return cholfact_factorize_shifted(solver, values, positive_rows, negative_rows,
                                        CHOLFACT_HOST);
    });
  }

  /// In the order of elimination. A failure gives NaN.
  VectorType vectorD() const {
    const VectorType by_row = this->pivots();
    return this->info() == Eigen::Success ? VectorType(this->permutationP() * by_row) : by_row;
  }

  /// All zero without a factor.
  cholfact_inertia inertia() const { return this->counts(); }

  /// A basis, as columns of length 1. A failure gives none.
  Eigen::MatrixXd nullSpace() const {
    Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor> basis(this->rows(),
                                                                                 inertia().zero);
    const bool is_found = this->ask(
        [&](const cholfact_solver* solver) { return cholfact_null_space(solver, basis.data()); });
    return basis.leftCols(is_found ? basis.cols() : 0);
  }
};

}  // namespace cholfact
