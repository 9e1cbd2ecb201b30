#pragma once

#include <cstring>

#include "basics.hpp"

namespace accel {

/// Which entries of a matrix count: all, or those on and below the diagonal.
enum class Shape : std::uint8_t { full, lower };

/// A column-major matrix in memory that something else owns, on the host or on the device.
struct Block {
  void* data;
  int rows;
  int columns;
  int stride;
  /// Whether it holds floats.
  bool is_single = false;

  template <class Real>
  static Block of(const Real* data, int rows, int columns, int stride) {
    return {const_cast<Real*>(data), rows, columns, stride, accel::is_single<Real>};
  }

  [[nodiscard]] ACCEL_SHARED Offset bytes(Offset entries) const {
    return entries * static_cast<Offset>(is_single ? sizeof(float) : sizeof(Scalar));
  }
  [[nodiscard]] ACCEL_SHARED char* address(Offset i, Offset j) const {
    return static_cast<char*>(data) + bytes(j * stride + i);
  }
  template <class Real = Scalar>
  [[nodiscard]] ACCEL_SHARED Real* at(int i, int j) const {
    return static_cast<Real*>(data) + Offset{j} * stride + i;
  }
  [[nodiscard]] ACCEL_SHARED Block part(Span i, Span j) const {
    return {address(i.begin, j.begin), i.size(), j.size(), stride, is_single};
  }
  /// Another matrix of this size and type.
  [[nodiscard]] Block moved(void* other, int its_stride) const {
    return {other, rows, columns, its_stride, is_single};
  }
  [[nodiscard]] ACCEL_SHARED Span all_rows() const { return {0, rows}; }
  [[nodiscard]] ACCEL_SHARED Span all_columns() const { return {0, columns}; }
  [[nodiscard]] bool empty() const { return rows == 0 || columns == 0; }
};

/// The first indices of a span, at most this many.
ACCEL_SHARED inline Span head(Span span, int length) {
  return {span.begin, span.size() < length ? span.end : span.begin + length};
}

/// Calls visit(piece) for the consecutive pieces of this length into which the span is cut.
template <class Visit>
void for_each_piece(Span span, int length, const Visit& visit) {
  while (span.size() > 0) {
    const Span piece = head(span, length);
    visit(piece);
    span.begin = piece.end;
  }
}

/// Copies what the shape covers.
inline void copy_columns(Block from, Block to, Shape shape, Span columns) {
  for (int j = columns.begin; j < columns.end; ++j) {
    const int top = shape == Shape::lower ? j : 0;
    std::memcpy(to.address(top, j), from.address(top, j), from.bytes(from.rows - top));
  }
}

}  // namespace accel
