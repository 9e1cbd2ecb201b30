#include "support/float_environment.hpp"

#include <cstdint>
#include <utility>

namespace cholfact {
namespace {

#if defined(__x86_64__)
/// Flush-to-zero and denormals-are-zero, in MXCSR.
constexpr std::uint64_t flush_bits = 0x8040;

std::uint64_t read_control() {
  return __builtin_ia32_stmxcsr();
}
void write_control(std::uint64_t bits) {
  __builtin_ia32_ldmxcsr(static_cast<unsigned>(bits));
}
#elif defined(__aarch64__)
/// FZ, in FPCR.
constexpr std::uint64_t flush_bits = 1 << 24;

std::uint64_t read_control() {
  std::uint64_t bits = 0;
  __asm__ volatile("mrs %0, fpcr" : "=r"(bits));
  return bits;
}
void write_control(std::uint64_t bits) {
  __asm__ volatile("msr fpcr, %0" : : "r"(bits));
}
#else
constexpr std::uint64_t flush_bits = 0;

std::uint64_t read_control() {
  return 0;
}
void write_control(std::uint64_t /*bits*/) {}
#endif

void set_underflow(Underflow underflow) {
  const std::uint64_t bits = read_control();
  const std::uint64_t wanted =
      underflow == Underflow::flushed ? bits | flush_bits : bits & ~flush_bits;
  if (wanted != bits) write_control(wanted);
}

thread_local FloatEnvironment* innermost = nullptr;

}  // namespace

FloatEnvironment::FloatEnvironment() : outer_(std::exchange(innermost, this)) {
  std::fegetenv(&callers_);
  std::fesetenv(FE_DFL_ENV);
}

FloatEnvironment::~FloatEnvironment() {
  innermost = outer_;
  std::fesetenv(&callers_);
}

CallersEnvironment::CallersEnvironment() {
  std::fegetenv(&ours_);
  if (innermost != nullptr) std::fesetenv(&innermost->callers_);
}

CallersEnvironment::~CallersEnvironment() {
  if (innermost != nullptr) std::fegetenv(&innermost->callers_);
  std::fesetenv(&ours_);
}

Underflow current_underflow() {
  return (read_control() & flush_bits) != 0 ? Underflow::flushed : Underflow::gradual;
}

UnderflowScope::UnderflowScope(Underflow underflow) {
  set_underflow(underflow);
}

UnderflowScope::~UnderflowScope() {
  set_underflow(before_);
}

}  // namespace cholfact
