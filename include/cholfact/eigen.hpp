#pragma once

#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>
#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <mutex>
#include <string>
#include <type_traits>
#include <vector>

#include "cholfact/cholfact.h"

// It builds on the C interface, and so needs only C++11.
// NOLINTBEGIN(readability-redundant-typename, modernize-type-traits)
namespace cholfact {

/// Takes the place of Eigen::SimplicialLLT or Eigen::CholmodSupernodalLLT. Like those it reads the
/// triangle UpLo, and reports failures through info(). With Lower | Upper, both must agree.
/// Eigen::NaturalOrdering keeps the matrix's order, and any other Ordering leaves it to options().
template <class Matrix, int Part = Eigen::Lower, class Ordering = void>
class SupernodalLLT : public Eigen::SparseSolverBase<SupernodalLLT<Matrix, Part, Ordering>> {
  using Base = Eigen::SparseSolverBase<SupernodalLLT>;

 public:
  using MatrixType = Matrix;
  using Scalar = typename Matrix::Scalar;
  using RealScalar = Scalar;
  using StorageIndex = typename Matrix::StorageIndex;
  using CholMatrixType = Eigen::SparseMatrix<Scalar, Eigen::ColMajor, StorageIndex>;
  using MatrixL = Eigen::TriangularView<const CholMatrixType, Eigen::Lower>;
  using MatrixU =
      Eigen::TriangularView<const typename CholMatrixType::AdjointReturnType, Eigen::Upper>;
  using Permutation = Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, StorageIndex>;
  enum { UpLo = Part, ColsAtCompileTime = Eigen::Dynamic, MaxColsAtCompileTime = Eigen::Dynamic };

  static_assert(std::is_same<Scalar, double>::value, "cholfact solves in real double precision");
  static_assert(sizeof(StorageIndex) == 4 || sizeof(StorageIndex) == 8,
                "indices have 32 or 64 bits");

  SupernodalLLT() {
    options_.size = sizeof options_;
    if (std::is_same<Ordering, Eigen::NaturalOrdering<StorageIndex>>::value) {
      options_.ordering = CHOLFACT_ORDER_NATURAL;
    }
  }
  explicit SupernodalLLT(const Matrix& a) : SupernodalLLT() { compute(a); }

  /// They take effect at the next analysis.
  cholfact_options& options() { return options_; }

  SupernodalLLT& compute(const Matrix& a) {
    analyzePattern(a);
    if (info_ == Eigen::Success) factorize(a);
    return *this;
  }

  void analyzePattern(const Matrix& a) {
    if (!a.isCompressed()) return analyse_compressed(compressed(a));
    analyse_compressed(a);
  }

  /// It refuses a pattern that is not the analysed one.
  void factorize(const Matrix& a) {
    if (a.isCompressed() && scale_ == 1) return factorize_compressed(a);
    Matrix own = compressed(a);
    for (Eigen::Index j = 0; j < own.outerSize(); ++j) {
      for (typename Matrix::InnerIterator entry(own, j); entry; ++entry) {
        if (entry.index() == j) entry.valueRef() *= scale_;
      }
    }
    factorize_compressed(own);
  }

  /// From the next factorization on, each diagonal entry d counts as offset + scale * d.
  SupernodalLLT& setShift(Scalar offset, Scalar scale = 1) {
    offset_ = offset;
    scale_ = scale;
    return *this;
  }

  Eigen::Index rows() const { return n_; }
  Eigen::Index cols() const { return n_; }

  /// NumericalIssue if A is not positive definite, and InvalidInput after any other failure. A
  /// solve that fails also fills its result with NaN.
  Eigen::ComputationInfo info() const {
    const std::lock_guard<std::mutex> lock(mutex_);
    return info_;
  }

  /// Why info() is not Success.
  std::string lastErrorMessage() const {
    const std::lock_guard<std::mutex> lock(mutex_);
    return message_;
  }

  Scalar logDeterminant() const {
    Scalar logdet = std::numeric_limits<Scalar>::quiet_NaN();
    if (has_factor_) cholfact_logdet(solver_.get(), &logdet);
    return logdet;
  }
  Scalar determinant() const { return std::exp(logDeterminant()); }

  /// P A P^-1 = L U. The first call after a factorization copies L; it is empty if that fails.
  MatrixL matrixL() const { return MatrixL(factor()); }
  MatrixU matrixU() const { return MatrixU(factor().adjoint()); }
  const Permutation& permutationP() const { return p_; }
  const Permutation& permutationPinv() const { return p_inverse_; }

  cholfact_statistics statistics() const {
    cholfact_statistics result{};
    result.size = sizeof result;
    cholfact_get_statistics(solver_.get(), &result);
    return result;
  }

  using Base::_solve_impl;
  template <class B, class X>
  void _solve_impl(const Eigen::MatrixBase<B>& b, Eigen::MatrixBase<X>& x) const {
    Eigen::MatrixXd y = b;
    const bool can_solve = has_factor_ && y.rows() == n_;
    if (has_factor_ && !can_solve) refuse("the right-hand side has the wrong number of rows");
    if (!can_solve || !succeeds(cholfact_solve(solver_.get(), CHOLFACT_A, y.cols(), y.data(), n_,
                                               y.data(), n_, CHOLFACT_HOST))) {
      y.setConstant(n_, b.cols(), std::numeric_limits<Scalar>::quiet_NaN());
    }
    x = y;
  }

 private:
  static Matrix compressed(Matrix a) {
    a.makeCompressed();
    return a;
  }

  void begin() {
    has_factor_ = false;
    info_ = Eigen::Success;
    message_.clear();
    CholMatrixType().swap(l_);
  }

  void refuse(const char* message, Eigen::ComputationInfo info = Eigen::InvalidInput) const {
    const std::lock_guard<std::mutex> lock(mutex_);
    info_ = info;
    message_ = message;
  }

  bool succeeds(cholfact_status status) const {
    if (status == CHOLFACT_OK) return true;
    refuse(cholfact_message(),
           status == CHOLFACT_NOT_POSITIVE_DEFINITE ? Eigen::NumericalIssue : Eigen::InvalidInput);
    return false;
  }

  cholfact_status analyse(const void* starts, const void* indices) {
    const int format = (Matrix::IsRowMajor ? CHOLFACT_CSR : CHOLFACT_CSC) |
                       (Part == Eigen::Lower ? CHOLFACT_LOWER : 0) |
                       (Part == Eigen::Upper ? CHOLFACT_UPPER : 0);
    if (sizeof(StorageIndex) == 8) {
      return cholfact_analyse64(solver_.get(), n_, static_cast<const int64_t*>(starts),
                                static_cast<const int64_t*>(indices), format);
    }
    return cholfact_analyse32(solver_.get(), static_cast<int32_t>(n_),
                              static_cast<const int32_t*>(starts),
                              static_cast<const int32_t*>(indices), format);
  }

  void analyse_compressed(const Matrix& a) {
    begin();
    this->m_isInitialized = true;
    n_ = a.rows();
    starts_.clear();
    solver_.reset();
    if (a.rows() != a.cols()) return refuse("the matrix is not square");
    cholfact_solver* solver = nullptr;
    if (!succeeds(cholfact_create(&options_, &solver))) return;
    solver_.reset(solver);
    if (!succeeds(analyse(a.outerIndexPtr(), a.innerIndexPtr()))) return;
    Eigen::Matrix<int32_t, Eigen::Dynamic, 1> order(n_);
    if (!succeeds(cholfact_export_p(solver, order.data()))) return;
    p_inverse_.indices() = order.template cast<StorageIndex>();
    p_ = p_inverse_.inverse();
    indices_.assign(a.innerIndexPtr(), a.innerIndexPtr() + a.nonZeros());
    starts_.assign(a.outerIndexPtr(), a.outerIndexPtr() + n_ + 1);
  }

  void factorize_compressed(const Matrix& a) {
    if (starts_.empty()) {
      // After a failed analysis, its message says more.
      if (info_ == Eigen::Success) refuse("analyzePattern() must come first");
      return;
    }
    begin();
    if (a.rows() != n_ || a.cols() != n_ ||
        !std::equal(starts_.begin(), starts_.end(), a.outerIndexPtr()) ||
        !std::equal(indices_.begin(), indices_.end(), a.innerIndexPtr())) {
      return refuse("the pattern is not the analysed one");
    }
    has_factor_ = succeeds(cholfact_factorize(solver_.get(), a.valuePtr(), offset_, CHOLFACT_HOST));
  }

  const CholMatrixType& factor() const {
    const std::lock_guard<std::mutex> lock(copying_);
    if (!has_factor_ || l_.rows() == n_) return l_;
    const int64_t entries = statistics().nnz_l;
    if (entries > std::numeric_limits<StorageIndex>::max()) {
      refuse("L has too many entries for the matrix's StorageIndex");
      return l_;
    }
    std::vector<int64_t> starts(n_ + 1);
    std::vector<int32_t> rows(entries);
    CholMatrixType l(n_, n_);
    l.resizeNonZeros(entries);
    if (succeeds(cholfact_export_l(solver_.get(), starts.data(), rows.data(), l.valuePtr()))) {
      std::copy(starts.begin(), starts.end(), l.outerIndexPtr());
      std::copy(rows.begin(), rows.end(), l.innerIndexPtr());
      l_.swap(l);
    }
    return l_;
  }

  cholfact_options options_{};
  Scalar offset_ = 0;
  Scalar scale_ = 1;
  std::unique_ptr<cholfact_solver, void (*)(cholfact_solver*)> solver_{nullptr, cholfact_destroy};
  Eigen::Index n_ = 0;
  /// The analysed pattern. Without an analysis there are no starts.
  std::vector<StorageIndex> starts_;
  std::vector<StorageIndex> indices_;
  Permutation p_;
  Permutation p_inverse_;
  bool has_factor_ = false;

  // The const members may run at the same time.
  mutable std::mutex mutex_;
  mutable Eigen::ComputationInfo info_ = Eigen::Success;
  mutable std::string message_;
  mutable std::mutex copying_;
  mutable CholMatrixType l_;
};

}  // namespace cholfact
// NOLINTEND(readability-redundant-typename, modernize-type-traits)
