#pragma once

#include <functional>
#include <memory>
#include <string>

#include "cholfact/error.hpp"
#include "cholfact/solver.hpp"

namespace cholfact::bench {

/// A solver under test. Every one takes A and b from ordinary host memory and returns x there, and
/// has finished its work when a call returns. One for a GPU starts CUDA as it is made.
class Contender {
 public:
  Contender() = default;
  Contender(const Contender&) = delete;
  Contender& operator=(const Contender&) = delete;
  virtual ~Contender() = default;

  /// Under MPI, every rank makes every call, and all but the leader pass empty operands.
  virtual void on_leader(const std::function<void()>& work) { work(); }
  virtual void synchronize() {}
  virtual Count largest(Count own) { return own; }

  virtual void analyse(const SymmetricMatrix& a) = 0;
  virtual void factor(const SymmetricMatrix& a) = 0;
  virtual void solve(const DenseMatrix& b, DenseMatrix& x) = 0;

  // Only some have these.

  /// Before the analysis: these rows are not eliminated.
  virtual void keep(const std::vector<Index>& /*rows*/) { lacks("Schur complement"); }
  /// After a factorization. `s` has its shape already.
  virtual void complement(DenseMatrix& /*s*/) { lacks("Schur complement"); }
  /// After a factorization: the inverse in the places of A's values.
  virtual void invert(const SymmetricMatrix& /*a*/, std::vector<Scalar>& /*z*/) {
    lacks("inverse");
  }

  /// The version, and what it ran on.
  [[nodiscard]] virtual std::string describe() const = 0;
  [[nodiscard]] virtual Count nnz_l() const = 0;
  /// The peak of host memory that it expects, if it says.
  [[nodiscard]] virtual Count predicted_bytes() const { return 0; }

  // For the solvers on a GPU.

  /// The part of `analyse` that counts as first factorization.
  [[nodiscard]] virtual double setup_seconds() const { return 0; }
  /// The time so far of the copies that the benchmark makes for a solver that takes GPU memory.
  [[nodiscard]] virtual double copy_seconds() const { return 0; }
  [[nodiscard]] virtual Count gpu_bytes() const { return 0; }
  [[nodiscard]] virtual Count predicted_gpu_bytes() const { return 0; }

 private:
  [[noreturn]] static void lacks(const std::string& what) {
    throw Error(ErrorKind::bad_input, "this solver has no " + what);
  }
};

/// Each benchmark program links one contender, so that no solver's libraries disturb another's.
std::unique_ptr<Contender> make_contender(MatrixType type);

}  // namespace cholfact::bench
