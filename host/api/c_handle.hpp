#pragma once

#include <functional>

#include "cholfact/cholfact.h"
#include "cholfact/solver.hpp"

/// What the routines of cholfact.h ask of either solver.
struct cholfact_solver {
  cholfact_solver() = default;
  cholfact_solver(const cholfact_solver&) = delete;
  cholfact_solver& operator=(const cholfact_solver&) = delete;
  virtual ~cholfact_solver() = default;

  /// Runs checks of this process's arguments. Under MPI, a failure is thrown on every rank.
  virtual void together(const std::function<void()>& check) const { check(); }

  virtual void analyse(cholfact::Indices starts, cholfact::Indices indices, cholfact::Format) = 0;
  virtual void factorize(std::span<const double> values, double shift, cholfact::Memory) = 0;
  virtual void solve(cholfact::System, cholfact::ConstVectors b, cholfact::Vectors x) const = 0;
  [[nodiscard]] virtual double logdet() const = 0;
  [[nodiscard]] virtual cholfact::TriangularMatrix l() const = 0;
  [[nodiscard]] virtual std::vector<cholfact::Index> permutation() const = 0;
  [[nodiscard]] virtual cholfact::Statistics statistics() const = 0;

  /// Whether L and P arrive in this process.
  bool gets_factor = true;

  // Of the pattern that this process gave, which C's pointers do not carry.
  cholfact::Index rows = 0;
  cholfact::Count entries = 0;
  int base = 0;
};

namespace cholfact::c {

/// Turns the exception that is being handled into a status and this thread's message.
cholfact_status report_failure(int base) noexcept;

/// Checks a caller's options, which may be null, and that there is a place for the solver.
cholfact::Options begin_creation(const cholfact_options* given, cholfact_solver** solver);

template <class Body>
cholfact_status guarded(int base, const Body& body) noexcept {
  try {
    body();
    return CHOLFACT_OK;
  } catch (...) {
    return report_failure(base);
  }
}

template <class AnySolver>
class Handle : public cholfact_solver {
 public:
  explicit Handle(AnySolver&& solver) : solver_(std::move(solver)) {}

  void analyse(Indices starts, Indices indices, Format format) override {
    solver_.analyse(starts, indices, format);
  }
  void factorize(std::span<const double> values, double shift, Memory memory) override {
    solver_.factorize(values, shift, memory);
  }
  void solve(System system, ConstVectors b, Vectors x) const override {
    solver_.solve(system, b, x);
  }
  [[nodiscard]] double logdet() const override { return solver_.logdet(); }
  [[nodiscard]] TriangularMatrix l() const override { return solver_.l(); }
  [[nodiscard]] std::vector<Index> permutation() const override { return solver_.permutation(); }
  [[nodiscard]] Statistics statistics() const override { return solver_.statistics(); }

 private:
  /// Under MPI, even what only reads the factor sends messages.
  mutable AnySolver solver_;
};

}  // namespace cholfact::c
