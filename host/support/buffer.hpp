#pragma once

#include <memory>

#include "cholfact/types.hpp"
#include "support/allocator.hpp"

namespace cholfact {

/// A large, aligned array of scalars. It starts uninitialised, so that the thread that computes a
/// page is the first to touch it.
class Buffer {
 public:
  Buffer() = default;

  /// Throws a resource error that names `purpose` and the size if the memory is not there.
  Buffer(Count size, const char* purpose);

  [[nodiscard]] Scalar* data() const { return data_.get(); }
  [[nodiscard]] bool allocated() const { return data_ != nullptr; }

 private:
  struct Free {
    Count bytes;
    void operator()(Scalar* data) const { free_block(data, bytes, Alignment::cache_line); }
  };
  std::unique_ptr<Scalar, Free> data_{nullptr, {0}};
};

}  // namespace cholfact
