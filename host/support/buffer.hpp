#pragma once

#include <cstdlib>
#include <memory>

#include "cholfact/types.hpp"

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
    void operator()(Scalar* data) const { std::free(data); }
  };
  std::unique_ptr<Scalar, Free> data_;
};

/// Gives the system back the memory that malloc keeps for reuse. Large buffers would not reuse it.
void return_freed_memory();

}  // namespace cholfact
