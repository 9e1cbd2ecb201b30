#pragma once

#include "crew.hpp"
#include "dense/block.hpp"

namespace accel {

/// Who reads a copy next. What the device reads is of no use in a core's cache.
enum class Reader : std::uint8_t { host, device };

/// Copies what the shape covers within host memory, with the crew if there is enough to share.
void copy_on_host(Block from, Block to, Shape shape, Reader reader, const Crew& crew);

}  // namespace accel
