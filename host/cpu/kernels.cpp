#include "cpu/kernels.hpp"

#include <array>

namespace cholfact {

// Each is a build of simd/variant.cpp.
extern const Kernels portable_kernels;
extern const Kernels avx2_kernels;
extern const Kernels avx512_kernels;

std::span<const Kernels* const> usable_kernels() {
#ifdef CHOLFACT_X86_KERNELS
  static constexpr std::array all{&avx512_kernels, &avx2_kernels, &portable_kernels};
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) {
    return std::span(all).last(1);
  }
  if (!__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl")) {
    return std::span(all).last(2);
  }
#else
  static constexpr std::array all{&portable_kernels};
#endif
  return all;
}

}  // namespace cholfact
