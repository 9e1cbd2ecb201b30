#include "gpu/gpu_memory.hpp"

#include "gpu/accelerator.hpp"

namespace cholfact {

void copy_vectors(ConstVectors from, Vectors to) {
  if (from.memory == Memory::host && to.memory == Memory::host) {
    copy(view_of(from), view_of(to));
  } else {
    Accelerator::copy(view_of(from), view_of(to));
  }
}

HostValues::HostValues(const Values& given) : values_(given) {
  if (given.memory == Memory::host) return;
  const Count size = std::ssize(given.entries);
  copy_ = Buffer(size, "a copy of the values that lie in GPU memory");
  values_ = {{copy_.data(), given.entries.size()}, given.shift};
  constexpr Count most_rows = 1 << 30;
  for (Count first = 0; first < size; first += most_rows) {
    const auto rows = static_cast<Index>(std::min(size - first, most_rows));
    Accelerator::copy({given.entries.data() + first, rows, 1, rows},
                      {copy_.data() + first, rows, 1, rows});
  }
}

HostVectors::HostVectors(ConstVectors given_b, Vectors given_x)
    : b(view_of(given_b)), x(view_of(given_x)), destination_(given_x) {
  if (given_b.memory == Memory::host && given_x.memory == Memory::host) return;
  copy_ = Buffer(Count{b.rows} * b.columns, "a copy of the vectors that lie in GPU memory");
  const View own{copy_.data(), b.rows, b.columns, b.rows};
  if (given_x.memory != Memory::host) x = own;
  if (given_b.memory == Memory::host) return;
  Accelerator::copy(b, own);
  b = own;
}

void HostVectors::deliver() const {
  if (destination_.memory != Memory::host) Accelerator::copy(x, view_of(destination_));
}

}  // namespace cholfact
