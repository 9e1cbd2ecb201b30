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

/// Gives the system back the memory that malloc keeps for reuse. Large blocks would not reuse it.
void return_freed_memory();

}  // namespace cholfact
