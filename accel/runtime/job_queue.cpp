#include "runtime/job_queue.hpp"

#include <algorithm>

namespace accel {
namespace {

/// A graph is built only once this many batches could have used it, which is about when it has paid
/// for itself: see bench/studies/graphs.py.
constexpr int batches_before_building = 2;

/// A copy of up to 64 KiB from ordinary memory does not wait for the stream.
constexpr int jobs_per_copy = (64 << 10) / sizeof(Job);

}  // namespace

JobQueue::JobQueue(cudaStream_t stream, Job* table, int batch, Tally& tally)
    : stream_(stream), table_(table), batch_(batch), tally_(tally) {
  check(kernel_.prepare(), "load the kernels");
  jobs_.reserve(batch);
}

void JobQueue::push(const Job& job) {
  if (batch_ == 0) return launch_alone(job);
  jobs_.push_back(job);
  if (std::ssize(jobs_) == batch_) launch_batch();
}

void JobQueue::peel() {
  for (const Job& job : jobs_) launch_alone(job);
  jobs_.clear();
}

void JobQueue::launch_alone(const Job& job) const {
  check(kernel_.launch(job, std::min(job.tile_count(), kernel_.most_blocks), stream_),
        "launch a kernel");
}

void JobQueue::launch_batch() {
  int tiles = 0;
  for (const Job& job : jobs_) tiles = std::max(tiles, job.tile_count());
  int blocks = kernel_.most_blocks;
  Variant* variant = variants_.data();
  for (; variant != &variants_.back() && blocks / 4 >= tiles; ++variant) blocks /= 4;

  if (!variant->graph) {
    if (variant->batches++ < batches_before_building) return peel();
    variant->graph = record_graph(stream_, [&] {
      for (int j = 0; j < batch_; ++j) {
        check(kernel_.launch(table_ + j, blocks, stream_), "launch a kernel");
      }
    });
  }
  for_each_piece({0, batch_}, jobs_per_copy, [&](Span some) {
    check(cudaMemcpyAsync(table_ + some.begin, &jobs_[some.begin], bytes_of<Job>(some.size()),
                          cudaMemcpyHostToDevice, stream_),
          "receive data");
  });
  check(cudaGraphLaunch(variant->graph.get(), stream_), "launch a graph");
  tally_.bytes_to_device += bytes_of<Job>(batch_);
  ++tally_.graph_launches;
  jobs_.clear();
}

}  // namespace accel
