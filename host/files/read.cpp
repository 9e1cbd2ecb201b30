#include <algorithm>

#include "cholfact/files.hpp"
#include "files/fields.hpp"
#include "files/matrix_market.hpp"
#include "support/checks.hpp"

namespace cholfact {
namespace {

/// Returns convert(stored, workers) for the matrix that the file stores.
template <class Convert>
auto read_as(const std::string& path, const ReadOptions& options, const Convert& convert) {
  if (options.threads < 0) fail(ErrorKind::bad_input, "threads must be at least 0");
  LineReader reader(path);
  MatrixMarketParser parser(reader);
  const Header& header = parser.header();
  if (options.on_size) options.on_size(header.rows, header.entry_count);

  Workers workers(reader.is_short() ? 1 : options.threads);
  StoredMatrix stored(header, workers);
  parser.read_entries(stored.entries, workers);
  return convert(stored, workers);
}

}  // namespace

SymmetricMatrix read_matrix(const std::string& path, const ReadOptions& options) {
  return read_as(path, options, [&](StoredMatrix& stored, Workers& workers) {
    return to_symmetric(stored, options, workers);
  });
}

DenseMatrix read_vectors(const std::string& path, Index n, int threads) {
  return read_as(path, {.threads = threads}, [&](const StoredMatrix& stored, Workers& workers) {
    return to_dense(stored, n, workers);
  });
}

std::vector<Index> read_permutation(const std::string& path, Index n) {
  LineReader reader(path);
  std::vector<Index> permutation;
  bool size_line_follows = false;
  while (const auto line = reader.next()) {
    Fields fields(reader.place(), *line);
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
