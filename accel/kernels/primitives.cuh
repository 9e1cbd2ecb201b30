#pragma once

#include "plan/descriptors.hpp"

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
__device__ inline Scalar from_lane(Scalar value, int source_lane) {
  return __shfl_sync(whole_warp, value, source_lane);
}

/// The sum over the warp, with the same bits in every lane.
__device__ inline Scalar warp_sum(Scalar value) {
#pragma unroll
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(whole_warp, value, distance);
  }
  return value;
}

/// The shared memory whose size the launch gave.
__device__ inline Scalar* shared_scalars() {
  extern __shared__ double2 aligned_storage[];
  return reinterpret_cast<Scalar*>(aligned_storage);
}

/// A column-major matrix in shared memory.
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
  if constexpr (Count == 2) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(target), "l"(from),
                 "r"(bytes)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;" ::"r"(target), "l"(from), "r"(bytes)
                 : "memory");
  }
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
