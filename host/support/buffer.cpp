#include "support/buffer.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"
#include "support/memory.hpp"
#include "support/text.hpp"

namespace cholfact {

Buffer::Buffer(Count size, const char* purpose) {
  // Kernels read whole cache lines.
  const auto bytes = round_up<Count>(std::max<Count>(size, 1) * scalar_bytes, 64);
  require_memory(bytes, purpose);
  try {
    data_ = {static_cast<Scalar*>(allocate_block(bytes, Alignment::cache_line)), {bytes}};
  } catch (const std::bad_alloc&) {
    fail(ErrorKind::resource, "not enough memory for ", purpose, ": ",
         divide_up(bytes, Count{1} << 20), " MiB are needed");
  }
}

}  // namespace cholfact
