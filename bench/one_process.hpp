#pragma once

#include "cholfact/cholfact.hpp"
#include "contender.hpp"

namespace cholfact::bench {

/// cholfact without MPI.
class OneProcess : public Contender {
 public:
  OneProcess(Accel accel, MatrixType type)
      : options_{.accel = accel, .matrix_type = type}, solver_(options_) {}

  void analyse(const SymmetricMatrix& a) override { solver_.analyse(a); }
  void factor(const SymmetricMatrix& a) override { solver_.factorize(a.values); }
  void solve(const DenseMatrix& b, DenseMatrix& x) override { solver_.solve(b.values, x.values); }

  void keep(const std::vector<Index>& rows) override {
    options_.schur_rows = rows;
    solver_ = Solver(options_);
  }
  void complement(DenseMatrix& s) override {
    solver_.schur_complement({s.values.data(), s.rows, s.columns});
  }
  void invert(const SymmetricMatrix& /*a*/, std::vector<Scalar>& z) override {
    solver_.selected_inverse(z);
  }

  [[nodiscard]] Count nnz_l() const override { return statistics().nnz_l; }
  [[nodiscard]] Count predicted_bytes() const override { return statistics().predicted_bytes; }

 protected:
  [[nodiscard]] Solver& solver() { return solver_; }
  [[nodiscard]] Statistics statistics() const { return solver_.statistics(); }

 private:
  Options options_;
  Solver solver_;
};

}  // namespace cholfact::bench
