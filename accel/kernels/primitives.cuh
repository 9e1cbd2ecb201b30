#pragma once

#include <cuda_runtime_api.h>

#include "basics.hpp"

// Thread indices, warp operations, and all of the PTX.
namespace accel {

constexpr int warp_size = 32;
constexpr unsigned whole_warp = 0xffffffff;

__device__ inline int thread() {
  return static_cast<int>(threadIdx.x);
}
__device__ inline int threads() {
  return static_cast<int>(blockDim.x);
}
__device__ inline int lane() {
  return thread() % warp_size;
}
__device__ inline int warp() {
  return thread() / warp_size;
}
__device__ inline int warps() {
  return threads() / warp_size;
}

/// The value that `source_lane` passes.
template <class Value>
__device__ inline Value from_lane(Value value, int source_lane) {
  return __shfl_sync(whole_warp, value, source_lane);
}

__device__ inline const Scalar* from_lane(const Scalar* place, int source_lane) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<const Scalar*>(
      from_lane(reinterpret_cast<std::uintptr_t>(place), source_lane));
}

/// The sum over each group of this many lanes, with the same bits in all of them.
template <int Lanes = warp_size>
__device__ inline Scalar warp_sum(Scalar value) {
#pragma unroll
  for (int distance = Lanes / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(whole_warp, value, distance);
  }
  return value;
}

/// The value times the sign of another. It takes one integer instruction.
__device__ inline Scalar times_sign_of(Scalar other, Scalar value) {
  constexpr unsigned sign_bit = 1U << 31;
  const auto high = static_cast<int>(__double2hiint(value) ^ (__double2hiint(other) & sign_bit));
  return __hiloint2double(high, __double2loint(value));
}

/// The shared memory whose size the launch gave. Copies into it are slower unless it starts at a
/// line, wherever the kernel's own variables end.
__device__ inline Scalar* shared_scalars() {
  extern __shared__ __align__(128) double2 aligned_storage[];
  return reinterpret_cast<Scalar*>(aligned_storage);
}

/// A small column-major matrix that threads share, nearly always in shared memory.
struct SharedMatrix {
  Scalar* data;
  int stride;

  __device__ Scalar& operator()(int row, int column) const { return data[column * stride + row]; }
};

/// A 16 x 8 matrix in the registers of a warp, as the tensor cores hold it. Each lane has two rows
/// and two columns.
struct Fragment {
  Scalar at[2][2];

  __device__ static int row(int half) { return lane() / 4 + 8 * half; }
  __device__ static int column(int item) { return 2 * (lane() % 4) + item; }

  /// The index along the inner dimension of the operands that this lane passes to add_product.
  __device__ static int inner() { return lane() % 4; }

  /// Adds A B^T, for A of 16 x 4 and B of 8 x 4. The lane passes A(row(0), inner()),
  /// A(row(1), inner()) and B(row(0), inner()).
  __device__ void add_product(Scalar a0, Scalar a1, Scalar b) {
#if __CUDA_ARCH__ >= 900
    asm volatile(
        "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
        "{%0,%1,%2,%3};"
        : "+d"(at[0][0]), "+d"(at[0][1]), "+d"(at[1][0]), "+d"(at[1][1])
        : "d"(a0), "d"(a1), "d"(b));
#else
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                   : "+d"(at[half][0]), "+d"(at[half][1])
                   : "d"(half == 0 ? a0 : a1), "d"(b));
    }
#endif
  }

  /// Subtracts A B^T for an inner dimension of 8 or 16, with the operands of each four in turn. One
  /// long instruction leaves the warp more time for others than several short ones do.
  template <int Fours>
  __device__ void subtract_product(const Scalar (&a)[2 * Fours], const Scalar (&b)[Fours]) {
    static_assert(Fours == 2 || Fours == 4);
#if __CUDA_ARCH__ >= 900
    if constexpr (Fours == 2) {
      asm volatile(
          "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
          "{%0,%1,%2,%3};"
          : "+d"(at[0][0]), "+d"(at[0][1]), "+d"(at[1][0]), "+d"(at[1][1])
          : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(-b[0]), "d"(-b[1]));
    } else {
      asm volatile(
          "mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, "
          "{%4,%5,%6,%7,%8,%9,%10,%11}, {%12,%13,%14,%15}, {%0,%1,%2,%3};"
          : "+d"(at[0][0]), "+d"(at[0][1]), "+d"(at[1][0]), "+d"(at[1][1])
          : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(a[4]), "d"(a[5]), "d"(a[6]), "d"(a[7]),
            "d"(-b[0]), "d"(-b[1]), "d"(-b[2]), "d"(-b[3]));
    }
#else
#pragma unroll
    for (int i = 0; i < Fours; ++i) add_product(a[2 * i], a[2 * i + 1], -b[i]);
#endif
  }

  /// Calls visit(value, row, column) for the lane's four values.
  template <class Visit>
  __device__ void for_each(int first_row, int first_column, const Visit& visit) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      visit(at[i / 2][i % 2], first_row + row(i / 2), first_column + column(i % 2));
    }
  }
};

/// Starts to copy one or two scalars to shared memory. Only the first `count` are read; zeros
/// follow.
template <int Count>
__device__ inline void copy_async(Scalar* to, const Scalar* from, int count) {
  const auto target = static_cast<unsigned>(__cvta_generic_to_shared(to));
  const int bytes = count * static_cast<int>(sizeof(Scalar));
  if constexpr (Count == 2) {  // NOLINT(bugprone-branch-clone): the instructions differ
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(target), "l"(from),
                 "r"(bytes)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;" ::"r"(target), "l"(from), "r"(bytes)
                 : "memory");
  }
}

/// The same for two scalars that are both there or both missing, which takes fewer instructions.
__device__ inline void copy_pair_async(Scalar* to, const Scalar* from, bool exists) {
  const auto target = static_cast<unsigned>(__cvta_generic_to_shared(to));
  asm volatile(
      "{.reg .pred missing; setp.eq.u32 missing, %2, 0;"
      " cp.async.cg.shared.global [%0], [%1], 16, missing;}" ::"r"(target),
      "l"(from), "r"(static_cast<int>(exists))
      : "memory");
}

/// Closes the group of this thread's copies.
__device__ inline void commit_copies() {
  asm volatile("cp.async.commit_group;" ::: "memory");
}

/// Waits until at most `Pending` of this thread's groups are under way.
template <int Pending>
__device__ inline void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

/// For kernels that are launched so that they may overlap. The next one starts once every block of
/// this one has let it, or has ended.
__device__ inline void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

__device__ inline void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

/// For a value that another block may write at the same time. They order nothing else.
__device__ inline Scalar load_relaxed(const Scalar* place) {
  Scalar value = 0;
  asm volatile("ld.relaxed.gpu.global.f64 %0, [%1];" : "=d"(value) : "l"(place) : "memory");
  return value;
}

__device__ inline void store_relaxed(Scalar* place, Scalar value) {
  asm volatile("st.relaxed.gpu.global.f64 [%0], %1;" ::"l"(place), "d"(value) : "memory");
}

/// Reads a counter. What was written before store_release set it can be read afterwards.
__device__ inline int load_acquire(const int* counter) {
  int value = 0;
  asm volatile("ld.acquire.gpu.global.s32 %0, [%1];" : "=r"(value) : "l"(counter) : "memory");
  return value;
}

__device__ inline void store_release(int* counter, int value) {
  asm volatile("st.release.gpu.global.s32 [%0], %1;" ::"l"(counter), "r"(value) : "memory");
}

}  // namespace accel
