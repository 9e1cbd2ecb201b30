#pragma once

#include "api/solver_core.hpp"
#include "rank_problem.hpp"
#include "support/checks.hpp"

namespace cholfact::mpi {

/// One rank's part of the solver across ranks. Making and destroying one are collective.
class RankSolver : public SolverCore {
 public:
  /// Makes a `Solver`, which is this class or one derived from it. make_options() may throw.
  template <class Solver = RankSolver, class MakeOptions>
  static std::unique_ptr<Solver> make(MPI_Comm callers, const MakeOptions& make_options) {
    Communicator all(callers);
    Communicator node = all.node();
    std::unique_ptr<Solver> solver;
    const std::exception_ptr failure = attempt([&] {
      Options options = make_options();
      check_options(options);
      solver = std::make_unique<Solver>(std::move(all), std::move(node), std::move(options));
    });
    // NOLINTNEXTLINE(bugprone-use-after-move): without a solver, nothing was moved
    (solver ? solver->all_ : all).agree(failure);
    return solver;
  }

  /// `node` has the ranks that share this one's memory. The options must be valid.
  RankSolver(Communicator&& all, Communicator&& node, Options&& options) noexcept
      : SolverCore(std::move(options)), all_(std::move(all)), node_(std::move(node)) {}
  /// The problem needs the communicators until it has ended.
  ~RankSolver() override { clear(); }

  [[nodiscard]] const Processes& processes() const override { return all_; }

  void analyse(const SymmetricMatrix& a) override;
  void analyse(Indices starts, Indices indices, Format format) override {
    analyse_with({starts, indices, format, format.base}, {});
  }
  /// The costs are as for analyse_slices.
  void analyse_with(RowsView rows, std::optional<SharingCosts> costs);

  [[nodiscard]] const RankProblem& problem() const {
    return static_cast<const RankProblem&>(analysed());
  }

 private:
  void check_can_share(const Problem& other) const override;
  [[nodiscard]] std::unique_ptr<Problem> sibling_of(const Problem& other) const override {
    return static_cast<const RankProblem&>(other).sibling({all_, node_}, options());
  }

  Communicator all_;
  Communicator node_;
};

}  // namespace cholfact::mpi
