#include <initializer_list>

#include "kernels/jobs.hpp"
#include "kernels/launch.cuh"
#include "kernels/shared_cholesky.cuh"
#include "kernels/split_product.cuh"
#include "kernels/tile_solve.cuh"

namespace accel {
namespace {

/// With three, a product's two tiles no longer fit the registers, and it is a tenth slower.
constexpr int blocks_per_multiprocessor = 2;
constexpr int shared_bytes = product_bytes<Scalar, 1>;

template <class Real, bool Signed>
__device__ void factor(Block c, Pivoting pivoting) {
  const auto tile = shared_tile<Real>();
  const int i = thread() % tile_size;
  const int end = i < c.rows ? i + 1 : 0;
#pragma unroll 8
  for (int j = thread() / tile_size; j < end; j += 2) tile(i, j) = *c.at<Real>(i, j);
  __syncthreads();
  auto* const unused_diagonal = reinterpret_cast<Scalar*>(&tile(0, tile_size));
  eliminate_in_shared<Signed>(tile, c.rows, c.rows, unused_diagonal, pivoting, [](bool) {});
  for (int j = thread() / tile_size; j < end; j += 2) *c.at<Real>(i, j) = tile(i, j);
}

template <class Real, bool Signed>
__device__ void solve(Block l, Block c) {
  const auto exists = [&](int i, int j) { return i < c.rows && j < c.columns; };
  BasicRegisterTile<Real> x[1];
  x[0].for_each([&](Real& value, int i, int j) { value = exists(i, j) ? *c.at<Real>(i, j) : 0; });
  load_triangle(l.at<Real>(0, 0), l.stride, l.rows, shared_tile<Real>());
  if (RegisterTile::first_row() < c.rows) substitute_rows(x, shared_tile<Real>(), c.columns);
  if constexpr (Signed) sign_columns(x, shared_tile());
  x[0].for_each([&](Real value, int i, int j) {
    if (exists(i, j)) *c.at<Real>(i, j) = value;
  });
  __syncthreads();
}

/// The compiler then knows the type of its entries.
template <class Real>
__device__ Block typed(Block block) {
  block.is_single = is_single<Real>;
  return block;
}

template <class Real, bool Signed>
__device__ void subtract_product(const Job& job, Job::Tile tile, Signs signs) {
  const Block c = typed<Real>(job.c).part(tile.rows, tile.columns);
  const bool lower = job.shape == Shape::lower && tile.rows.begin == tile.columns.begin;
  const auto exists = [&](int i, int j) {
    return i < c.rows && j < c.columns && (!lower || j <= i);
  };
  BasicRegisterTile<Real> result[1];
  if (!job.overwrite) {
    result[0].for_each(
        [&](Real& value, int i, int j) { value = exists(i, j) ? *c.at<Real>(i, j) : 0; });
  }
  BasicPanelRows<Real> operands[2] = {
      {job.a.at<Real>(tile.rows.begin, 0), c.rows, job.a.stride, 0},
      {job.b.at<Real>(tile.columns.begin, 0), c.columns, job.b.stride, 0}};
  if constexpr (is_single<Real>) {
    SplitProduct<1, false>::subtract(result, operands, job.a.columns);
  } else {
    RegisterTile sum[1];
    TileProduct<1, Signed>::template subtract<Rows::any>(
        sum, operands, job.a.columns, [&] { result[0].take_from(sum[0]); }, signs);
  }
  result[0].for_each([&](Real value, int i, int j) {
    if (exists(i, j)) *c.at<Real>(i, j) = value;
  });
}

__device__ const Job& job_at(const Job& job) {
  return job;  // NOLINT(bugprone-return-const-ref-from-parameter): it is the kernel's argument
}

__device__ Job job_at(const Job* place) {
  return *place;
}

template <class Real, bool Signed>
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
        factor<Real, Signed>(job.c, {signs.rule, signs.guides});
        break;
      case Job::Kind::solve:
        solve<Real, Signed>(job.a, typed<Real>(job.c).part(tile.rows, tile.columns));
        break;
      case Job::Kind::product:
        subtract_product<Real, Signed>(job, tile, {signs.diagonal, job.a.stride + 1});
        break;
    }
  }
  // So that waiting for this job means waiting for all before it.
  if (job.independent && blockIdx.x == 0) wait_for_previous_kernel();
}

template <class Source, class Real = Scalar>
__global__ void __launch_bounds__(tile_threads, blocks_per_multiprocessor) run_job(Source source) {
  const Job job = job_at(source);
  run<Real, false>(job, {});
}

__global__ void __launch_bounds__(tile_threads, blocks_per_multiprocessor)
    run_signed_job(Job job, JobSigns signs) {
  run<Scalar, true>(job, signs);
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
  if (job.c.is_single)
    return {run_job<Job, float>, {blocks, tile_threads, product_bytes<float, 1>}, overlaps, job};
  return {run_job<Job>, {blocks, tile_threads, shared_bytes}, overlaps, job};
}

Launch JobKernel::launch_of(const Job& job, const JobSigns& signs, int blocks) const {
  return {run_signed_job, {blocks, tile_threads, shared_bytes}, overlaps, job, signs};
}

Launch JobKernel::launch_of(const Job* place, int blocks) const {
  return {run_job<const Job*>, {blocks, tile_threads, shared_bytes}, overlaps, place};
}

}  // namespace accel
