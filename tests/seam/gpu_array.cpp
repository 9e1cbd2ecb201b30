#include "solver/gpu_array.hpp"

#include <algorithm>

#include "seam/stand_in.hpp"

namespace cholfact::test {

using stand_in::flip_memory;

GpuArray::GpuArray(const std::vector<Scalar>& values)
    : size_(values.size()),
      data_(flip_memory(new Scalar[size_]), [](Scalar* data) { delete[] flip_memory(data); }) {
  std::ranges::copy(values, flip_memory(data_.get()));
}

std::vector<Scalar> GpuArray::fetch() const {
  const Scalar* const first = flip_memory(data_.get());
  return {first, first + size_};
}

}  // namespace cholfact::test
