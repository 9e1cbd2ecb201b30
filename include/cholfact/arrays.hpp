#pragma once

#include <concepts>
#include <cstring>
#include <iterator>

#include "cholfact/types.hpp"

// Descriptions of arrays that the caller owns. The solver keeps none of their pointers.
namespace cholfact {

/// Offsets, or row or column numbers, of 32 or 64 bits. They lie in host memory.
class Indices {
 public:
  Indices() = default;

  template <std::integral Integer>
  Indices(const Integer* data, Count size) : data_(data), size_(size), wide_(sizeof(Integer) == 8) {
    static_assert(sizeof(Integer) == 4 || sizeof(Integer) == 8, "indices have 32 or 64 bits");
  }

  /// From a vector, an array or a span.
  template <class Array, class = decltype(std::data(std::declval<const Array&>()))>
  Indices(const Array& array)  // NOLINT(google-explicit-constructor): converts as a span does
      : Indices(std::data(array), std::ssize(array)) {}

  [[nodiscard]] const void* data() const { return data_; }
  [[nodiscard]] Count size() const { return size_; }
  Count operator[](Count i) const { return wide_ ? item<std::int64_t>(i) : item<std::int32_t>(i); }

 private:
  template <class Integer>
  [[nodiscard]] Integer item(Count i) const {
    Integer value = 0;
    std::memcpy(&value, static_cast<const Integer*>(data_) + i, sizeof value);
    return value;
  }

  const void* data_ = nullptr;
  Count size_ = 0;
  bool wide_ = false;
};

/// CSC or CSR.
enum class Compression { columns, rows };

enum class Triangle {
  /// Whichever is stored: the lower, the upper, or both. Both must agree.
  automatic,
  /// Entries in the other triangle are passed over, whatever their values.
  lower,
  upper,
};

/// How compressed arrays hold a symmetric matrix. The entries of a column or row may come in any
/// order, but none twice.
struct Format {
  Compression compression = Compression::columns;
  Triangle triangle = Triangle::automatic;
  /// 0 or 1: the first offset, and the number of the first row and column.
  int base = 0;
};

enum class Memory {
  host,
  /// It needs libaccel. The solver waits for CUDA's default stream before it reads, and has
  /// finished writing when it returns.
  gpu,
};

/// Column-major: the entry (i, j) is data[i + j * stride].
template <class Value>
struct BasicVectors {
  Value* data = nullptr;
  Index rows = 0;
  Index columns = 1;
  /// The leading dimension; at least `rows`.
  Index stride = rows;
  Memory memory = Memory::host;

  // NOLINTNEXTLINE(google-explicit-constructor): converts as a pointer does
  operator BasicVectors<const Value>() const { return {data, rows, columns, stride, memory}; }
};

using Vectors = BasicVectors<Scalar>;
using ConstVectors = BasicVectors<const Scalar>;

}  // namespace cholfact
