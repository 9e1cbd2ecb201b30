#pragma once

#include <cfenv>

// A thread's floating-point settings are its caller's until a public function is entered. They may
// trap on the NaN that a bad pivot leaves, or round another way.
namespace cholfact {

/// While this lives, the calling thread rounds to nearest, traps on nothing and underflows
/// gradually. Afterwards the caller has its own settings and flags again.
class FloatEnvironment {
 public:
  FloatEnvironment();
  FloatEnvironment(const FloatEnvironment&) = delete;
  FloatEnvironment& operator=(const FloatEnvironment&) = delete;
  ~FloatEnvironment();

 private:
  friend class CallersEnvironment;

  std::fenv_t callers_{};
  FloatEnvironment* outer_;
};

/// While this lives, the calling thread has the caller's settings back.
class CallersEnvironment {
 public:
  CallersEnvironment();
  CallersEnvironment(const CallersEnvironment&) = delete;
  CallersEnvironment& operator=(const CallersEnvironment&) = delete;
  ~CallersEnvironment();

 private:
  std::fenv_t ours_{};
};

/// What becomes of numbers under 2^-1022. Many processors take a hundred cycles for each operation
/// on those, and they are common in L: its entries decay quickly if the diagonal dominates.
enum class Underflow {
  gradual,
  /// They count as zero. On processors other than x86-64 and AArch64, this is the same as gradual.
  flushed
};

/// That of the calling thread. The pool's threads take it over for the loops that it starts.
Underflow current_underflow();

/// Sets it while it lives.
class UnderflowScope {
 public:
  explicit UnderflowScope(Underflow underflow);
  UnderflowScope(const UnderflowScope&) = delete;
  UnderflowScope& operator=(const UnderflowScope&) = delete;
  ~UnderflowScope();

 private:
  Underflow before_ = current_underflow();
};

}  // namespace cholfact
