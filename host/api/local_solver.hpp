#pragma once

#include "api/solver_core.hpp"

namespace cholfact {

/// The solver of one process.
class LocalSolver : public SolverCore {
 public:
  /// Throws a bad-input error if the options cannot be used.
  explicit LocalSolver(Options options);

  [[nodiscard]] const Processes& processes() const override { return one_process; }

  void analyse(const SymmetricMatrix& a) override;
  void analyse(Indices starts, Indices indices, Format format) override;

 private:
  struct Analysed;
  class LocalProblem;

  void plan(Analysed analysed);
  void check_can_share(const Problem& other) const override;
  [[nodiscard]] std::unique_ptr<Problem> sibling_of(const Problem& other) const override;
};

}  // namespace cholfact
