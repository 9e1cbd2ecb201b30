#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cholfact/arrays.hpp"

namespace cholfact::test {

/// Values in the memory of the back end's device. The stand-in and CUDA each define it.
class GpuArray {
 public:
  explicit GpuArray(const std::vector<Scalar>& values);

  [[nodiscard]] std::vector<Scalar> fetch() const;

  [[nodiscard]] std::span<const Scalar> span() const { return {data_.get(), size_}; }
  [[nodiscard]] Vectors vectors(Index rows, Index columns) const {
    return {data_.get(), rows, columns, static_cast<Index>(size_ / columns), Memory::gpu};
  }

 private:
  std::size_t size_;
  std::shared_ptr<Scalar> data_;
};

}  // namespace cholfact::test
