#include "runtime/host_copy.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <vector>

namespace accel {
namespace {

/// The odd strides start every other column between two pairs of scalars.
void expect_copy(int rows, int columns, int offset, Shape shape, Reader reader) {
  const int from_stride = rows + 2;
  const int to_stride = rows | 1;
  std::vector<Scalar> source(Offset{from_stride} * columns);
  std::iota(source.begin(), source.end(), 1);
  std::vector<Scalar> actual(Offset{to_stride} * columns + 2);
  std::vector<Scalar> expected = actual;
  const Block from{source.data(), rows, columns, from_stride};
  for (int j = 0; j < columns; ++j) {
    for (int i = shape == Shape::lower ? j : 0; i < rows; ++i) {
      expected[offset + Offset{j} * to_stride + i] = *from.at(i, j);
    }
  }
  copy_on_host(from, {&actual[offset], rows, columns, to_stride}, shape, reader, CallerThreads());
  EXPECT_TRUE(actual == expected) << rows << " x " << columns << " at " << offset;
}

TEST(HostCopy, WritesWhatTheShapeCoversAndNothingElse) {
  for (const auto& [rows, columns] :
       {std::pair(1, 1), {7, 3}, {200, 200}, {301, 77}, {5000, 5}, {16384, 1}, {20481, 1}}) {
    for (const int offset : {0, 1}) {
      for (const Shape shape : {Shape::full, Shape::lower}) {
        expect_copy(rows, columns, offset, shape, Reader::host);
        expect_copy(rows, columns, offset, shape, Reader::device);
      }
    }
  }
  expect_copy(1, 20000, 0, Shape::full, Reader::device);
}

}  // namespace
}  // namespace accel
