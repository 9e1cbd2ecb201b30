#pragma once

#include <functional>
#include <memory>
#include <span>

#include "report.hpp"

namespace cholfact::cli {

/// The processes that run the program, and their solver: one process alone, or MPI ranks. All make
/// the same calls, and a failure on one is thrown on all. Only the leader has a matrix and vectors,
/// and only what it prints is seen.
class Team {
 public:
  Team() = default;
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  virtual ~Team() = default;

  [[nodiscard]] virtual bool leads() const = 0;
  virtual void together(const std::function<void()>& work) = 0;

  [[nodiscard]] virtual bool all_have(std::size_t value) = 0;
  [[nodiscard]] bool any_has(bool truth) { return !all_have(truth ? 1 : 0) || truth; }

  void on_leader(const std::function<void()>& work) {
    together([&] {
      if (leads()) work();
    });
  }

  virtual void analyse(const SymmetricMatrix& a, Options options) = 0;
  virtual void factorize(std::span<const Scalar> values) = 0;
  virtual void solve(std::span<const Scalar> b, std::span<Scalar> x) = 0;
  virtual int refine(const SymmetricMatrix& a, const DenseMatrix& b, DenseMatrix& x, int steps) = 0;
  [[nodiscard]] virtual Condition condition(const SymmetricMatrix& a) = 0;
  [[nodiscard]] virtual SmallestPivot smallest_pivot() const = 0;
  [[nodiscard]] virtual double logdet() const = 0;
  [[nodiscard]] virtual Inertia inertia() const = 0;
  [[nodiscard]] virtual DenseMatrix null_space() = 0;

  /// Fills in the leader's report with the statistics and the memory.
  virtual void describe(Report& report) = 0;
};

/// Passes the calls that both kinds of solver have alike to one, which `analyse` makes.
template <class AnySolver>
class TeamWith : public Team {
 public:
  void factorize(std::span<const Scalar> values) override { solver_->factorize(values); }
  void solve(std::span<const Scalar> b, std::span<Scalar> x) override { solver_->solve(b, x); }
  int refine(const SymmetricMatrix& a, const DenseMatrix& b, DenseMatrix& x, int steps) override {
    return solver_->refine(a, b, x, steps);
  }
  [[nodiscard]] Condition condition(const SymmetricMatrix& a) override {
    return solver_->condition(a);
  }
  [[nodiscard]] SmallestPivot smallest_pivot() const override { return solver_->smallest_pivot(); }
  [[nodiscard]] double logdet() const override { return solver_->logdet(); }
  [[nodiscard]] Inertia inertia() const override { return solver_->inertia(); }
  [[nodiscard]] DenseMatrix null_space() override { return solver_->null_space(); }

 protected:
  std::optional<AnySolver> solver_;
};

std::unique_ptr<Team> work_alone();

// A build with MPI and one without each define these two.

/// Starts MPI. Throws a resource error if that does not join the processes that were launched,
/// since each would then solve the whole problem, and all would write the same output.
std::unique_ptr<Team> join_ranks();

/// Fills in the report with the prediction for this many ranks.
void plan_ranks(const SymmetricMatrix& a, int ranks, const Options& options, Report& report);

}  // namespace cholfact::cli
