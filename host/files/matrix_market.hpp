#pragma once

#include "files/line_reader.hpp"
#include "files/matrix_parser.hpp"

namespace cholfact {

/// Parses a Matrix Market file: coordinate or array; real, integer or pattern.
class MatrixMarketParser : public MatrixParser {
 public:
  static bool is_banner(const Lines& place, std::string_view line);

  /// Reads the header. The banner must come next.
  explicit MatrixMarketParser(LineReader& reader);

  void read_entries(Entries& entries, Workers& workers) override;

 private:
  void read_banner();
  void read_size();

  LineReader& reader_;
  bool is_array_ = false;
  /// Whether its size line and its entries have no columns.
  bool is_vector_ = false;
  bool is_from_amgx_ = false;
};

}  // namespace cholfact
