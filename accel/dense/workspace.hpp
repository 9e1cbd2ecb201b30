#pragma once

#include "dense/heap.hpp"
#include "dense/tiler.hpp"

namespace accel {

/// What one call of a dense routine has to itself: a channel, and device memory for the pieces and
/// the whole operands that pass through it.
struct Workspace {
  /// The least memory that it can work in.
  static constexpr Offset least_size = 2 * Tiler::memory_for(tile_size);

  /// The slots take at most half of the memory, and the heap the rest.
  Workspace(Device& device, std::span<Scalar> memory, int longest_edge)
      : edge(edge_for(std::ssize(memory), longest_edge)),
        channel(device.open_channel(edge * edge)),
        tiler(*channel, memory.data(), edge),
        heap(memory.subspan(Tiler::memory_for(edge))) {}

  static int edge_for(Offset size, int longest) {
    while (longest > tile_size && 2 * Tiler::memory_for(longest) > size) longest /= 2;
    return longest;
  }

  /// Fills a matrix that was just taken from the heap. Queued work may still use that memory.
  void load(const Block& host, const Block& copy, Shape shape) const {
    channel->barrier();
    channel->upload(host, copy, shape);
  }

  int edge;
  std::unique_ptr<Channel> channel;
  Tiler tiler;
  Heap heap;
  bool busy = false;
};

}  // namespace accel
