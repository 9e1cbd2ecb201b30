#pragma once

#include <memory>
#include <span>

#include "dense/job.hpp"

// All that the dense routines need of a device. The rest of this folder is plain C++, which the
// tests also run on a device made of host memory.
namespace accel {

/// Three queues that run side by side, each in its own order: uploads, jobs and downloads. It
/// serves one thread at a time.
class Channel {
 public:
  Channel() = default;
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  virtual ~Channel() = default;

  /// The host's memory has been read when this returns.
  virtual void upload(Block host, Block device, Shape shape) = 0;

  /// It follows every earlier upload, and may be held back to fill a batch.
  virtual void run(const Job& job) = 0;

  /// The same for a product, or a factorization of any size, if cuBLAS or cuSOLVER is there and
  /// is quicker at it. Otherwise it returns false.
  [[nodiscard]] virtual bool offer_to_library(const Job& /*job*/) { return false; }

  /// Starts the jobs that were held back. Downloads follow what was queued before the latest call.
  virtual void publish() = 0;

  /// The host's memory is written at any time until `finish_downloads` returns.
  virtual void download(Block device, Block host, Shape shape) = 0;
  virtual void finish_downloads() = 0;

  /// Begins a turn. Its uploads and jobs follow all that was queued before the previous turn, so
  /// two buffers that are used in alternate turns are safe.
  virtual void next_turn() = 0;

  /// Makes what is queued from now on follow all that has been.
  void barrier() {
    next_turn();
    next_turn();
  }

  /// Returns when everything has run.
  virtual void wait() = 0;
};

class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  /// Takes as many bytes as it can up to `most`. Declines if it cannot take `least`.
  virtual std::span<Scalar> take_memory(Offset least, Offset most) = 0;
  virtual void return_memory() = 0;

  /// Each of the channel's pinned buffers holds this many scalars.
  virtual std::unique_ptr<Channel> open_channel(int buffer_size) = 0;
};

}  // namespace accel
