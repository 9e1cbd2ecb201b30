#pragma once

#include <cholmod.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "cholfact/matrix.hpp"

namespace cholfact::bench {

/// CHOLMOD's workspace and a factor, with 64-bit indices. The tests use it too.
class Cholmod {
 public:
  Cholmod() { cholmod_l_start(&common_); }
  Cholmod(const Cholmod&) = delete;
  Cholmod& operator=(const Cholmod&) = delete;
  ~Cholmod() {
    cholmod_l_free_factor(&factor_, &common_);
    cholmod_l_finish(&common_);
  }

  /// With no permutation, CHOLMOD chooses the ordering.
  void analyse(const SymmetricMatrix& a, std::vector<Count> permutation = {}) {
    rows_.assign(a.rows.begin(), a.rows.end());
    if (!permutation.empty()) {
      common_.nmethods = 1;
      common_.method[0].ordering = CHOLMOD_GIVEN;
    }
    cholmod_sparse sparse = view(a);
    factor_ = cholmod_l_analyze_p(&sparse, permutation.empty() ? nullptr : permutation.data(),
                                  nullptr, 0, &common_);
    check();
  }

  void factor(const SymmetricMatrix& a) {
    cholmod_sparse sparse = view(a);
    cholmod_l_factorize(&sparse, factor_, &common_);
    check();
  }

  void solve(const DenseMatrix& b, DenseMatrix& x) {
    cholmod_dense dense{};
    dense.nrow = dense.d = b.rows;
    dense.ncol = b.columns;
    dense.nzmax = b.values.size();
    dense.x = const_cast<Scalar*>(b.values.data());
    dense.xtype = CHOLMOD_REAL;
    dense.dtype = CHOLMOD_DOUBLE;
    cholmod_dense* solution = cholmod_l_solve(CHOLMOD_A, factor_, &dense, &common_);
    check();
    const auto* const values = static_cast<const Scalar*>(solution->x);
    x.values.assign(values, values + b.values.size());
    cholmod_l_free_dense(&solution, &common_);
  }

  [[nodiscard]] Count nnz_l() const { return static_cast<Count>(common_.lnz); }
  [[nodiscard]] Count flops() const { return static_cast<Count>(common_.fl); }

 private:
  /// CHOLMOD takes no const pointers, but only reads its inputs.
  cholmod_sparse view(const SymmetricMatrix& a) {
    cholmod_sparse sparse{};
    sparse.nrow = sparse.ncol = a.n;
    sparse.nzmax = rows_.size();
    sparse.p = const_cast<Count*>(a.column_start.data());
    sparse.i = rows_.data();
    sparse.x = const_cast<Scalar*>(a.values.data());
    sparse.stype = -1;
    sparse.itype = CHOLMOD_LONG;
    sparse.xtype = CHOLMOD_REAL;
    sparse.dtype = CHOLMOD_DOUBLE;
    sparse.sorted = sparse.packed = 1;
    return sparse;
  }

  void check() const {
    if (common_.status != CHOLMOD_OK) {
      throw std::runtime_error("CHOLMOD failed with status " + std::to_string(common_.status));
    }
  }

  cholmod_common common_{};
  cholmod_factor* factor_ = nullptr;
  std::vector<Count> rows_;
};

}  // namespace cholfact::bench
