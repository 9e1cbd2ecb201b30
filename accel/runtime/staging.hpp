#pragma once

#include <vector>

#include "caller_threads.hpp"
#include "dense/block.hpp"
#include "runtime/cuda.hpp"
#include "tally.hpp"

namespace accel {

/// Moves matrices between ordinary host memory and the device, through a ring of pinned buffers:
/// the host copies to or from one while others cross the link.
class Staging {
 public:
  /// The size is in scalars.
  Staging(int buffer_count, int buffer_size, const CallerThreads& threads, Tally& tally);

  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }

  /// The host's memory has been read when this returns.
  void upload(Block host, Block device, Shape shape);
  void upload(const Scalar* host, Scalar* device, Offset count);
  void upload_bytes(const void* host, void* device, Offset bytes);

  /// The host's memory is written during this and later calls, up to `finish`.
  void download(Block device, Block host, Shape shape);
  void download(const Scalar* device, Scalar* host, Offset count);
  void download(const float* device, float* host, Offset count);
  void finish();

  /// Forgets the downloads that a failure left unfinished.
  void abandon();

 private:
  /// A part of a matrix that fits a buffer.
  struct Chunk {
    Span rows;
    Span columns;
  };

  struct Buffer {
    Block packed{};
    /// Marks the end of its latest transfer.
    Event crossed = make_event();
    /// Where a download has yet to be put.
    Block destination{};
    Shape shape = Shape::full;
  };

  template <class Visit>
  void for_each_chunk(Block matrix, Shape shape, const Visit& visit) const;

  /// Waits until the buffer whose turn it is can be used, and shapes it for the chunk.
  Buffer& next_buffer(Block chunk);
  void empty(Buffer& buffer) const;
  void send(Buffer& buffer, Block from, Block to, cudaMemcpyKind kind);

  int buffer_size_;
  CallerThreads threads_;
  Tally& tally_;
  Handle<void*, cudaFreeHost> pinned_;
  Stream stream_ = make_stream();
  std::vector<Buffer> buffers_;
  std::size_t turn_ = 0;
};

}  // namespace accel
