#pragma once

#include "files/line_reader.hpp"
#include "files/stored_matrix.hpp"

namespace cholfact {

/// Parses a Matrix Market file: coordinate or array; real, integer or pattern.
class MatrixMarketParser {
 public:
  /// Reads the header.
  explicit MatrixMarketParser(LineReader& reader);

  [[nodiscard]] const Header& header() const { return header_; }

  /// Reads the rest, which must hold as many entries as the header declares.
  void read_entries(Entries& entries, Workers& workers);

 private:
  void read_banner();
  void read_size();

  LineReader& reader_;
  Header header_;
  bool is_array_ = false;
};

}  // namespace cholfact
