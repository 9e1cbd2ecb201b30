#include "runtime/host_copy.hpp"

#include <algorithm>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace accel {
namespace {

/// What one thread copies at a time, in scalars. Fewer than a few tasks do not pay for waking any.
constexpr int task_size = 4 << 10;
constexpr int least_tasks = 4;

/// The same as copy_columns, but it does not fetch the lines that it is about to overwrite.
void copy_past_cache(Block from, Block to, Shape shape, Span columns) {
#ifdef __SSE2__
  for (int j = columns.begin; j < columns.end; ++j) {
    constexpr Offset step = sizeof(__m128i);
    const int top = shape == Shape::lower ? j : 0;
    const char* const source = from.address(top, j);
    char* const target = to.address(top, j);
    const Offset size = from.bytes(from.rows - top);
    const auto unaligned = static_cast<Offset>(-reinterpret_cast<std::uintptr_t>(target) % step);
    Offset done = std::min(unaligned, size);
    std::memcpy(target, source, done);
    for (; done + step <= size; done += step) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(target + done),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(source + done)));
    }
    std::memcpy(target + done, source + done, size - done);
  }
  _mm_sfence();
#else
  copy_columns(from, to, shape, columns);
#endif
}

}  // namespace

void copy_on_host(Block from, Block to, Shape shape, Reader reader, const CallerThreads& threads) {
  // A task has whole columns, or a piece of the only one.
  const int height = from.columns == 1 ? task_size : from.rows;
  const int width = std::max(1, task_size / height);
  const int tasks = divide_up(from.rows, height) * divide_up(from.columns, width);
  if (tasks < least_tasks) return copy_columns(from, to, shape, from.all_columns());
  const auto copy = reader == Reader::device ? copy_past_cache : copy_columns;
  threads.for_each(tasks, [&](int t) {
    if (from.columns > 1) return copy(from, to, shape, head({t * width, from.columns}, width));
    const Span rows = head({t * height, from.rows}, height);
    copy(from.part(rows, {0, 1}), to.part(rows, {0, 1}), shape, {0, 1});
  });
}

}  // namespace accel
