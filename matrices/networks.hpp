#pragma once

#include <span>
#include <string_view>

#include "cholfact/matrix.hpp"

namespace cholfact::matrices {

/// A family of matrices whose patterns are unlike a mesh's, as in optimization, statistics and
/// vision. Each is a graph's Laplacian plus I, and depends on its size alone.
struct NetworkKind {
  std::string_view name;
  /// The size times this must be an Index: it bounds the rows, and all else that is counted.
  int rows_per_size;
  SymmetricMatrix (*build)(Index size);
};

std::span<const NetworkKind> network_kinds();

}  // namespace cholfact::matrices
