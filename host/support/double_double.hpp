#pragma once

#include <cmath>

namespace cholfact {

/// A sum of doubles and of their products, with about twice the digits of one. `high` is the plain
/// sum, and `low` collects its rounding errors, each of which is found exactly.
///
/// T. Ogita, S. M. Rump and S. Oishi, "Accurate sum and dot product", SIAM J. Sci. Comput. 26
/// (2005).
struct DoubleDouble {
  DoubleDouble& operator+=(double term) {
    const double sum = high + term;
    const double taken = sum - high;
    low += (high - (sum - taken)) + (term - taken);
    high = sum;
    return *this;
  }

  DoubleDouble& operator+=(DoubleDouble other) {
    low += other.low;
    return *this += other.high;
  }

  friend DoubleDouble operator+(DoubleDouble a, DoubleDouble b) { return a += b; }

  void add_product(double a, double b) {
    const double product = a * b;
    *this += {product, std::fma(a, b, -product)};
  }

  /// After an overflow, the errors mean nothing.
  [[nodiscard]] double rounded() const { return std::isfinite(high) ? high + low : high; }

  double high = 0;
  double low = 0;
};

/// Adds a term by Kahan's summation, where `lost` holds what rounding has lost so far. It takes
/// half the operations of a DoubleDouble, and serves for SIMD vectors too.
template <class Value>
[[gnu::always_inline]] inline void add_compensated(Value term, Value& sum, Value& lost) {
  const Value owed = term + lost;
  const Value next = sum + owed;
  lost = owed - (next - sum);
  sum = next;
}

}  // namespace cholfact
