#pragma once

#include <cstddef>

// The allocator behind both Array and Buffer.
namespace cholfact {

enum class Alignment { ordinary, cache_line };

/// Returns uninitialised memory, or throws std::bad_alloc. A large block is mapped on huge pages,
/// which spares its first use most of the page faults, and goes back to the system when it is
/// freed.
void* allocate_block(std::size_t bytes, Alignment alignment = Alignment::ordinary);

/// Takes what the block was allocated with.
void free_block(void* block, std::size_t bytes, Alignment alignment = Alignment::ordinary) noexcept;

/// While one of these lives, large blocks that are freed serve later ones. The system would clear
/// their pages again, which costs as much as most steps of an analysis do with them.
class BlockRecycling {
 public:
  BlockRecycling();
  BlockRecycling(const BlockRecycling&) = delete;
  BlockRecycling& operator=(const BlockRecycling&) = delete;
  ~BlockRecycling();
};

/// Gives the system back the memory that is kept for reuse, by malloc too.
void return_freed_memory();

}  // namespace cholfact
