#pragma once

#include "kernels/primitives.cuh"

namespace accel {

/// A sum that keeps what its additions round away, so that its error does not grow with its length:
/// T. Ogita, S. M. Rump and S. Oishi, "Accurate sum and dot product", SIAM J. Sci. Comput. 26
/// (2005).
struct alignas(16) LongSum {
  Scalar sum;
  Scalar lost;

  __device__ void add(Scalar term) {
    const Scalar next = sum + term;
    const Scalar taken = next - sum;
    *this = {next, lost + ((sum - (next - taken)) + (term - taken))};
  }
  __device__ void add(LongSum other) {
    add(other.sum);
    lost += other.lost;
  }
  __device__ void add_product(Scalar a, Scalar b) {
    const Scalar product = __dmul_rn(a, b);
    add({product, fma(a, b, -product)});
  }
  [[nodiscard]] __device__ Scalar value() const { return sum + lost; }
};

}  // namespace accel
