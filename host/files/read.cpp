#include <algorithm>

#include "cholfact/files.hpp"
#include "files/boeing.hpp"
#include "files/columns.hpp"
#include "files/fields.hpp"
#include "files/matrix_market.hpp"
#include "files/stored_matrix.hpp"
#include "files/triplets.hpp"
#include "support/call_back.hpp"
#include "support/checks.hpp"
#include "support/memory.hpp"

namespace cholfact {
namespace {

enum class FileFormat { matrix_market, boeing, table };

/// Tells the format by content, and reads past the blank and comment lines before the first that
/// tells. It keeps the first of those in `comments`.
FileFormat find_format(LineReader& reader, std::string& comments) {
  for (Lines ahead = reader.ahead(); const auto line = ahead.next(); ahead = reader.ahead()) {
    if (MatrixMarketParser::is_banner(ahead, *line)) return FileFormat::matrix_market;
    if (Fields(ahead, *line).has_data()) {
      return BoeingParser::title_lines(reader.ahead()) ? FileFormat::boeing : FileFormat::table;
    }
    if (comments.size() < 1024) comments.append(*line).append(" ");
    reader.next();
  }
  const Lines& place = reader.place();
  place.refuse(place.number() == 0 ? "the file is empty" : "the file has only blanks and comments");
}

/// Returns convert(stored, workers) for the matrix that the file stores.
template <class Convert>
auto read_as(LineReader& reader, MatrixParser& parser, const ReadOptions& options,
             const Convert& convert) {
  const Header& header = parser.header();
  // A short file shows at once how many entries it really has.
  if (!reader.is_short()) {
    require_memory(static_cast<double>(header.entry_count) * sizeof(Entry),
                   text("the ", header.entry_count, " entries that ", header.name, " declares"));
  }
  reader.expect_entries(header.entry_count);
  call_back(options.on_size, header.rows, header.entry_count);

  Workers workers(reader.is_short() ? 1 : options.threads);
  StoredMatrix stored(header, workers);
  parser.read_entries(stored.entries, workers);
  return convert(stored, workers);
}

}  // namespace

SymmetricMatrix read_matrix(const std::string& path, const ReadOptions& options) {
  const FloatEnvironment environment;
  check_threads(options.threads);
  LineReader reader(path, Wanted::matrix);
  const auto read = [&](MatrixParser&& parser) {
    check_matrix_header(parser.header(), options);
    return read_as(reader, parser, options, [&](StoredMatrix& stored, Workers& workers) {
      return to_symmetric(stored, options, workers);
    });
  };
  std::string comments;
  const FileFormat format = find_format(reader, comments);
  if (format == FileFormat::matrix_market) return read(MatrixMarketParser(reader));
  if (format == FileFormat::boeing) return read(BoeingParser(reader, options.warn));
  return read(TripletParser(reader, comments));
}

DenseMatrix read_vectors(const std::string& path, Index n, int threads, const Warn& warn) {
  const FloatEnvironment environment;
  check_threads(threads);
  LineReader reader(path, Wanted::vectors);
  const auto read = [&](MatrixParser&& parser) {
    parser.header().check_vectors(n, parser.header().columns);
    return read_as(reader, parser, {.threads = threads}, to_dense);
  };
  std::string comments;
  const FileFormat format = find_format(reader, comments);
  if (format == FileFormat::matrix_market) return read(MatrixMarketParser(reader));
  if (format == FileFormat::table) return read_columns(reader, n, comments, warn);
  BoeingParser parser(reader, warn);
  if (parser.has_vectors()) return parser.read_vectors(n);
  // Its matrix would make n right-hand sides, which nobody means.
  if (parser.header().columns == n && n > 1) {
    fail(ErrorKind::bad_input, reader.name(), ": the file has a matrix, but no right-hand sides");
  }
  return read(std::move(parser));
}

std::vector<Index> read_permutation(const std::string& path, Index n) {
  const FloatEnvironment environment;
  LineReader reader(path, Wanted::matrix);
  // A Matrix Market array reads as a table: a comment, and a line that gives its shape.
  RowTable table(reader, n);
  if (!table.drop_shape(n)) {
    fail(ErrorKind::bad_input, reader.name(), ": the permutation has ", table.count,
         " items but the matrix has ", n, " rows", table.heading_note);
  }
  std::vector<Index> permutation = std::move(table.items);
  const Index base = std::count(permutation.begin(), permutation.end(), 0) > 0 ? 0 : 1;
  try {
    check_permutation(permutation, n, base);
  } catch (const Error& error) {
    fail(error.kind(), reader.name(), ": ", error.what());
  }
  for (Index& row : permutation) row -= base;
  return permutation;
}

std::vector<Index> read_rows(const std::string& path, Index n) {
  const FloatEnvironment environment;
  LineReader reader(path, Wanted::matrix);
  std::string comments;
  const bool has_shape = find_format(reader, comments) == FileFormat::matrix_market;
  auto [rows, count, first, heading_note] = RowTable(reader, n);
  const auto refuse = [&](const auto&... cause) {
    fail(ErrorKind::bad_input, reader.name(), ": ", cause...);
  };
  if (has_shape) {
    count -= std::ssize(first);
    rows.erase(rows.begin(), rows.begin() + std::ssize(first));
    if (first.size() == 1) first.push_back(1);  // a vector's shape
    if (first.size() != 2 || first[0] * first[1] != static_cast<double>(count))
      refuse("the rows must be an array with as many items as its shape says");
  }
  if (count == 0 || count > n)
    refuse("it lists ", count, " of the matrix's ", n, " rows", heading_note);
  for (Index& row : rows) {
    if (row-- == 0) refuse("it lists the row 0, but rows count from 1");
  }
  return std::move(rows);
}

}  // namespace cholfact
