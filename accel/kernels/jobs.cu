#include <initializer_list>

#include "kernels/jobs.hpp"
#include "kernels/launch.cuh"
#include "kernels/shared_cholesky.cuh"
#include "kernels/tile_solve.cuh"

namespace accel {
namespace {

/// With three, a product's two tiles no longer fit the registers, and it is a tenth slower.
constexpr int blocks_per_multiprocessor = 2;
constexpr int shared_bytes = TileProduct<1>::shared_bytes;

template <bool Signed>
__device__ void factor(Block c, Pivoting pivoting) {
  const SharedMatrix tile = shared_tile();
  const int i = thread() % tile_size;
  const int end = i < c.rows ? i + 1 : 0;
#pragma unroll 8
  for (int j = thread() / tile_size; j < end; j += 2) tile(i, j) = *c.at(i, j);
  __syncthreads();
  eliminate_in_shared<Signed>(tile, c.rows, c.rows, &tile(0, tile_size), pivoting, [](bool) {});
  for (int j = thread() / tile_size; j < end; j += 2) *c.at(i, j) = tile(i, j);
}

template <bool Signed>
__device__ void solve(Block l, Block c) {
  const auto exists = [&](int i, int j) { return i < c.rows && j < c.columns; };
  RegisterTile x[1];
  x[0].for_each([&](Scalar& value, int i, int j) { value = exists(i, j) ? *c.at(i, j) : 0; });
  load_triangle(l.data, l.stride, l.rows, shared_tile());
  if (RegisterTile::first_row() < c.rows) substitute_rows(x, shared_tile(), c.columns);
  if (Signed) sign_columns(x, shared_tile());
  x[0].for_each([&](Scalar value, int i, int j) {
    if (exists(i, j)) *c.at(i, j) = value;
  });
  __syncthreads();
}

template <bool Signed>
__device__ void subtract_product(const Job& job, Job::Tile tile, Signs signs) {
  const Block c = job.c.part(tile.rows, tile.columns);
  const bool lower = job.shape == Shape::lower && tile.rows.begin == tile.columns.begin;
  const auto exists = [&](int i, int j) {
    return i < c.rows && j < c.columns && (!lower || j <= i);
  };
  RegisterTile result;
  if (!job.overwrite) {
    result.for_each([&](Scalar& value, int i, int j) { value = exists(i, j) ? *c.at(i, j) : 0; });
  }
  RegisterTile sum[1];
  PanelRows operands[2] = {{job.a.data + tile.rows.begin, c.rows, job.a.stride, 0},
                           {job.b.data + tile.columns.begin, c.columns, job.b.stride, 0}};
  TileProduct<1, Signed>::template subtract<Rows::any>(
      sum, operands, job.a.columns, [&] { result.take_from(sum[0]); }, signs);
  result.for_each([&](Scalar value, int i, int j) {
    if (exists(i, j)) *c.at(i, j) = value;
  });
}

__device__ const Job& job_at(const Job& job) {
  return job;  // NOLINT(bugprone-return-const-ref-from-parameter): it is the kernel's argument
}

__device__ Job job_at(const Job* place) {
  return *place;
}

template <bool Signed>
__device__ void run(const Job& job, const JobSigns& signs) {
  const int tiles = job.tile_count();
  if (static_cast<int>(blockIdx.x) >= tiles) return;
  if (!job.independent) wait_for_previous_kernel();
  let_next_kernel_start();
  // The cache may still hold what it did before the jobs that this one does depend on.
  if (job.independent) __threadfence();
  for (auto t = static_cast<int>(blockIdx.x); t < tiles; t += static_cast<int>(gridDim.x)) {
    const Job::Tile tile = job.tile(t);
    switch (job.kind) {
      case Job::Kind::factor:
        factor<Signed>(job.c, {signs.rule, signs.guides});
        break;
      case Job::Kind::solve:
        solve<Signed>(job.a, job.c.part(tile.rows, tile.columns));
        break;
      case Job::Kind::product:
        subtract_product<Signed>(job, tile, {signs.diagonal, job.a.stride + 1});
        break;
    }
  }
  // So that waiting for this job means waiting for all before it.
  if (job.independent && blockIdx.x == 0) wait_for_previous_kernel();
}

template <class Source>
__global__ void __launch_bounds__(tile_threads, blocks_per_multiprocessor) run_job(Source source) {
  const Job job = job_at(source);
  run<false>(job, {});
}

__global__ void __launch_bounds__(tile_threads, blocks_per_multiprocessor)
    run_signed_job(Job job, JobSigns signs) {
  run<true>(job, signs);
}

}  // namespace

cudaError_t prepare_signed_jobs() {
  return grant_shared(run_signed_job, shared_bytes);
}

cudaError_t JobKernel::prepare() {
  int device = 0;
  int multiprocessors = 0;
  for (const cudaError_t status :
       {grant_shared(run_job<Job>, shared_bytes), grant_shared(run_job<const Job*>, shared_bytes),
        cudaGetDevice(&device),
        cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device)}) {
    if (status != cudaSuccess) return status;
  }
  most_blocks = multiprocessors * blocks_per_multiprocessor;
  overlaps = can_overlap(run_job<Job>);
  return cudaSuccess;
}

Launch JobKernel::launch_of(const Job& job, int blocks) const {
  return {run_job<Job>, {blocks, tile_threads, shared_bytes}, overlaps, job};
}

Launch JobKernel::launch_of(const Job& job, const JobSigns& signs, int blocks) const {
  return {run_signed_job, {blocks, tile_threads, shared_bytes}, overlaps, job, signs};
}

Launch JobKernel::launch_of(const Job* place, int blocks) const {
  return {run_job<const Job*>, {blocks, tile_threads, shared_bytes}, overlaps, place};
}

}  // namespace accel
