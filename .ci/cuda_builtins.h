// What nvcc declares by itself, so that clang-tidy can parse the kernels. Clang's own wrapper
// headers do not work with toolkits that are newer than the compiler.
#pragma once
#pragma clang system_header

#define __CUDACC__
#include <cuda_runtime_api.h>
#include <cmath>

#undef __grid_constant__
#define __grid_constant__

extern const __device__ uint3 threadIdx, blockIdx, blockDim, gridDim;

__device__ void __syncwarp();
__device__ void __threadfence();
template <class Value>
__device__ Value __shfl_sync(unsigned, Value, int, int = 32);
template <class Value>
__device__ Value __shfl_xor_sync(unsigned, Value, int);
template <class Value>
__device__ Value __shfl_down_sync(unsigned, Value, int);
__device__ int __syncthreads_or(int);
__device__ int __reduce_min_sync(unsigned, int);
__device__ int __reduce_max_sync(unsigned, int);
__device__ unsigned __ballot_sync(unsigned, int);
__device__ int __any_sync(unsigned, int);
__device__ int __ffs(int);
__device__ int __popc(unsigned);
__device__ int __popcll(unsigned long long);
__device__ long long __double_as_longlong(double);
__device__ int __double2hiint(double);
__device__ int __double2loint(double);
__device__ double __hiloint2double(int, int);
__device__ double __dmul_rn(double, double);
__device__ long long clock64();
__device__ unsigned __float_as_uint(float);
__device__ float __uint_as_float(unsigned);
__device__ float __frsqrt_rn(float);
template <class Value>
__device__ Value __ldg(const Value*);
template <class Value>
__device__ Value __ldcg(const Value*);
template <class Value>
__device__ Value __ldcs(const Value*);
__device__ double __ldg(const double*);
__device__ size_t __cvta_generic_to_shared(const void*);
__device__ int atomicAdd(int*, int);
__device__ unsigned long long atomicAdd(unsigned long long*, unsigned long long);
__device__ unsigned long long atomicMax(unsigned long long*, unsigned long long);
__device__ int min(int, int);
__device__ long min(long, long);
__device__ int max(int, int);
__device__ double fma(double, double, double);
__device__ double fabs(double);
__device__ bool isnan(double);
__device__ double rsqrt(double);
__device__ double log(double);
__device__ double ldexp(double, int);
__device__ int ilogb(double);
__device__ bool signbit(float);
__device__ bool isfinite(double);

template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel*, cudaFuncAttribute, int);
template <class Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes*, Kernel*);
cudaError_t cudaConfigureCall(dim3, dim3, size_t = 0, cudaStream_t = nullptr);
extern "C" unsigned __cudaPushCallConfiguration(dim3, dim3, size_t = 0, void* = nullptr);
