#pragma once

#include "analysis/analysis.hpp"
#include "api/solver_core.hpp"

namespace cholfact {

/// The solver of one process.
class LocalSolver : public SolverCore {
 public:
  /// Throws a bad-input error if the options cannot be used.
  explicit LocalSolver(Options options);

  [[nodiscard]] const Processes& processes() const override { return one_process; }

  void analyse(const SymmetricMatrix& a) override { analyse_after(nullptr, a); }
  void analyse(Indices starts, Indices indices, Format format) override {
    analyse_after(nullptr, starts, indices, format);
  }
  void reanalyse(const SymmetricMatrix& a) { analyse_after(latest_analysis(), a); }
  void reanalyse(Indices starts, Indices indices, Format format) override {
    analyse_after(latest_analysis(), starts, indices, format);
  }

  // For a batch.

  /// As share_analysis, but with a plan of its own for so many threads. It must be empty.
  void share_analysis_on_cpu(const LocalSolver& other, int threads);
  [[nodiscard]] const AssemblyTree& tree() const;
  /// Whether its values need neither summing nor comparing.
  [[nodiscard]] bool takes_values_as_given() const;

 private:
  struct Analysed;
  class LocalProblem;

  /// Null if there is none.
  [[nodiscard]] const Analysed* latest_analysis() const;
  [[nodiscard]] Analysis analysis_after(const Analysed* earlier, const SymmetricMatrix& a,
                                        AnalysisRun& run) const;
  void analyse_after(const Analysed* earlier, const SymmetricMatrix& a);
  void analyse_after(const Analysed* earlier, Indices starts, Indices indices, Format format);
  void plan(Analysed analysed, AnalysisRun& run);
  void check_can_share(const Problem& other) const override;
  [[nodiscard]] std::unique_ptr<Problem> sibling_of(const Problem& other) const override;
};

class Solver::State final : public LocalSolver {
 public:
  using LocalSolver::LocalSolver;
};

}  // namespace cholfact
