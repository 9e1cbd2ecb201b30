#include <algorithm>

#include "cholfact/files.hpp"
#include "files/fields.hpp"
#include "files/matrix_market.hpp"
#include "support/checks.hpp"

namespace cholfact {

SymmetricMatrix read_matrix(const std::string& path, const ReadOptions& options) {
  return to_symmetric(read_matrix_market(path), options);
}

DenseMatrix read_vectors(const std::string& path, Index n) {
  return to_dense(read_matrix_market(path), n);
}

std::vector<Index> read_permutation(const std::string& path, Index n) {
  LineReader reader(path);
  std::vector<Index> permutation;
  bool size_line_follows = false;
  while (const auto line = reader.next()) {
    Fields fields(reader, *line);
    if (fields.is_comment()) {
      size_line_follows |= permutation.empty() && fields.word() == "%%MatrixMarket";
    } else if (size_line_follows) {
      size_line_follows = fields.empty();
    } else {
      while (!fields.empty()) permutation.push_back(static_cast<Index>(fields.count("row", n)));
    }
  }
  const Index base = std::count(permutation.begin(), permutation.end(), 0) > 0 ? 0 : 1;
  try {
    check_permutation(permutation, n, base);
  } catch (const Error& error) {
    fail(error.kind(), input_name(path), ": ", error.what());
  }
  for (Index& row : permutation) row -= base;
  return permutation;
}

}  // namespace cholfact
