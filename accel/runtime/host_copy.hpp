#pragma once

#include "caller_threads.hpp"
#include "dense/block.hpp"

namespace accel {

/// Who reads a copy next. What the device reads is of no use in a core's cache.
enum class Reader : std::uint8_t { host, device };

/// Copies what the shape covers within host memory, on the caller's threads if there is enough to
/// share.
void copy_on_host(Block from, Block to, Shape shape, Reader reader, const CallerThreads& threads);

}  // namespace accel
