#include "support/buffer.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>

#include "support/arithmetic.hpp"
#include "support/memory.hpp"
#include "support/text.hpp"

namespace cholfact {

Buffer::Buffer(Count size, const char* purpose) {
  constexpr Count cache_line = 64;
  const Count needed = std::max<Count>(size, 1) * scalar_bytes;
  const Count alignment = needed >= 2 * huge_page ? huge_page : cache_line;
  const Count bytes = round_up(needed, alignment);
  require_memory(bytes, purpose);
  data_.reset(static_cast<Scalar*>(std::aligned_alloc(alignment, bytes)));
  if (!data_) {
    fail(ErrorKind::resource, "not enough memory for ", purpose, ": ",
         divide_up(bytes, Count{1} << 20), " MiB are needed");
  }
  // Only a hint. It spares the first factorization most of its page faults.
  if (alignment == huge_page) madvise(data_.get(), bytes, MADV_HUGEPAGE);
}

void return_freed_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace cholfact
