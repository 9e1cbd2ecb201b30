#include "runtime/staging.hpp"

#include <algorithm>
#include <utility>

namespace accel {
namespace {

/// What one thread copies at a time, in scalars. Fewer than a few tasks do not pay for waking any.
constexpr int task_size = 4 << 10;
constexpr int least_tasks = 4;

/// The host's copy of the first chunk overlaps nothing, so even a matrix that fits a buffer is cut,
/// as far as a chunk still outlasts the calls that send it.
constexpr int least_chunks = 4;
constexpr Offset least_chunk_size = 1 << 17;

/// Calls visit(from, to) for two arrays as matrices, whose columns the threads can share. Nothing
/// writes through `from`.
template <class Visit>
void as_matrices(const Scalar* from, Scalar* to, Offset count, const Visit& visit) {
  const auto part = [&](Offset first, Offset rows, Offset columns) {
    const auto shaped = [&](Scalar* data) {
      return Block{data + first, static_cast<int>(rows), static_cast<int>(columns), task_size};
    };
    visit(shaped(const_cast<Scalar*>(from)), shaped(to));
  };
  part(0, task_size, count / task_size);
  part(count - count % task_size, count % task_size, 1);
}

}  // namespace

Staging::Staging(int buffer_size, const Crew& crew, Tally& tally)
    : buffer_size_(buffer_size), crew_(crew), tally_(tally) {
  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, 2 * bytes_of<Scalar>(buffer_size)), "pin host memory");
  pinned_.reset(pinned);
  buffers_[0].packed.data = static_cast<Scalar*>(pinned);
  buffers_[1].packed.data = buffers_[0].packed.data + buffer_size;
}

/// A chunk of a lower shape starts on the diagonal, and is narrow so that little of it lies above.
template <class Visit>
void Staging::for_each_chunk(Block matrix, Shape shape, const Visit& visit) const {
  const Offset share = Offset{matrix.rows} * matrix.columns / least_chunks;
  const auto chunk_size =
      static_cast<int>(std::min<Offset>(std::max(share, least_chunk_size), buffer_size_));
  for (Span columns{0, 0}; columns.end < matrix.columns && matrix.rows > 0;) {
    const Span rows{shape == Shape::lower ? columns.end : 0, matrix.rows};
    int width = std::max(1, chunk_size / rows.size());
    if (shape == Shape::lower) width = std::min(width, std::max(256, rows.size() / 4));
    columns = head({columns.end, matrix.columns}, width);
    for_each_piece(rows, buffer_size_, [&](Span piece) { visit(Chunk{piece, columns, shape}); });
  }
}

void Staging::upload(Block host, Block device, Shape shape) {
  for_each_chunk(host, shape, [&](const Chunk& chunk) {
    Buffer& buffer = next_buffer(chunk);
    copy_on_host(host.part(chunk.rows, chunk.columns), buffer.packed, chunk.shape);
    send(buffer, buffer.packed, device.part(chunk.rows, chunk.columns), cudaMemcpyHostToDevice);
  });
}

void Staging::upload(const Scalar* host, Scalar* device, Offset count) {
  as_matrices(host, device, count, [&](Block from, Block to) { upload(from, to, Shape::full); });
}

void Staging::upload_bytes(const void* host, void* device, Offset bytes) {
  const Offset count = bytes / bytes_of<Scalar>(1);
  const auto* const from = static_cast<const Scalar*>(host);
  auto* const to = static_cast<Scalar*>(device);
  upload(from, to, count);
  const Offset rest = bytes - bytes_of<Scalar>(count);
  if (rest == 0) return;
  check(cudaMemcpyAsync(to + count, from + count, rest, cudaMemcpyHostToDevice, stream()),
        "move data");
  tally_.bytes_to_device += rest;
}

void Staging::download(Block device, Block host, Shape shape) {
  for_each_chunk(host, shape, [&](const Chunk& chunk) {
    Buffer& buffer = next_buffer(chunk);
    send(buffer, device.part(chunk.rows, chunk.columns), buffer.packed, cudaMemcpyDeviceToHost);
    buffer.destination = host.part(chunk.rows, chunk.columns);
    buffer.shape = chunk.shape;
  });
}

void Staging::download(const Scalar* device, Scalar* host, Offset count) {
  as_matrices(device, host, count, [&](Block from, Block to) { download(from, to, Shape::full); });
}

void Staging::abandon() {
  for (Buffer& buffer : buffers_) buffer.destination = {};
}

void Staging::finish() {
  for (const int turn : {turn_, 1 - turn_}) {
    if (!buffers_[turn].destination.empty()) empty(buffers_[turn]);
  }
}

Staging::Buffer& Staging::next_buffer(const Chunk& chunk) {
  Buffer& buffer = buffers_[std::exchange(turn_, 1 - turn_)];
  empty(buffer);
  buffer.packed = {buffer.packed.data, chunk.rows.size(), chunk.columns.size(), chunk.rows.size()};
  return buffer;
}

void Staging::empty(Buffer& buffer) const {
  const Block destination = std::exchange(buffer.destination, {});
  check(cudaEventSynchronize(buffer.crossed.get()), "finish its work");
  if (!destination.empty()) copy_on_host(buffer.packed, destination, buffer.shape);
}

void Staging::send(Buffer& buffer, Block from, Block to, cudaMemcpyKind kind) {
  const Offset column_bytes = bytes_of<Scalar>(from.rows);
  check(
      cudaMemcpy2DAsync(to.data, bytes_of<Scalar>(to.stride), from.data,
                        bytes_of<Scalar>(from.stride), column_bytes, from.columns, kind, stream()),
      "move data");
  record(buffer.crossed, stream());
  (kind == cudaMemcpyHostToDevice ? tally_.bytes_to_device : tally_.bytes_from_device) +=
      column_bytes * from.columns;
}

void Staging::copy_on_host(Block from, Block to, Shape shape) const {
  const int width = std::max(1, task_size / from.rows);
  const int tasks = (from.columns + width - 1) / width;
  if (tasks < least_tasks) return copy_columns(from, to, shape, from.all_columns());
  crew_.for_each(tasks, [&](int t) {
    copy_columns(from, to, shape, head({t * width, from.columns}, width));
  });
}

}  // namespace accel
