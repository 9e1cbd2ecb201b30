#pragma once

#include "cholfact/cholfact.hpp"
#include "contender.hpp"

namespace cholfact::bench {

/// cholfact without MPI.
class OneProcess : public Contender {
 public:
  OneProcess(Accel accel, MatrixType type) : solver_(options_with(accel, type)) {}

  void analyse(const SymmetricMatrix& a) override { solver_.analyse(a); }
  void factor(const SymmetricMatrix& a) override { solver_.factorize(a.values); }
  void solve(const DenseMatrix& b, DenseMatrix& x) override { solver_.solve(b.values, x.values); }

  [[nodiscard]] Count nnz_l() const override { return statistics().nnz_l; }
  [[nodiscard]] Count predicted_bytes() const override { return statistics().predicted_bytes; }

 protected:
  [[nodiscard]] Solver& solver() { return solver_; }
  [[nodiscard]] Statistics statistics() const { return solver_.statistics(); }

 private:
  static Options options_with(Accel accel, MatrixType type) {
    Options options;
    options.accel = accel;
    options.matrix_type = type;
    return options;
  }

  Solver solver_;
};

}  // namespace cholfact::bench
