#pragma once

#include <string>

#include "files/entries.hpp"
#include "files/lines.hpp"

namespace cholfact {

/// What a file of any format says of its matrix.
struct Header {
  /// Where it is `unstated`, one triangle stands for both.
  enum class Symmetry { general, symmetric, skew, unstated };

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(ErrorKind::bad_input, name, ": ", parts...);
  }

  /// Refuses a symmetry that needs a square, if the matrix is none.
  void check_shape(const Lines& place) const {
    if (symmetry != Symmetry::general && rows != columns) {
      place.refuse("the matrix is not square: it is ", rows, " x ", columns);
    }
  }

  /// Refuses this many of the file's vectors as right-hand sides for a matrix of order n.
  void check_vectors(Index n, Index count) const {
    if (rows != n) refuse("the file has ", rows, " rows but the matrix has ", n);
    if (count == 0) refuse("the file has no columns");
  }

  /// The file's name, for messages.
  std::string name;
  Index rows = 0;
  Index columns = 0;
  Count entry_count = 0;
  Symmetry symmetry = Symmetry::general;
  /// Without values, every entry has the value 1.
  bool has_values = true;
  /// What the file calls its first row.
  Index base = 1;
};

/// A format of matrix files. Its constructor reads the header.
class MatrixParser {
 public:
  MatrixParser() = default;
  MatrixParser(const MatrixParser&) = delete;
  MatrixParser& operator=(const MatrixParser&) = delete;
  virtual ~MatrixParser() = default;

  [[nodiscard]] const Header& header() const { return header_; }

  /// Reads the rest, which must hold as many entries as the header declares.
  virtual void read_entries(Entries& entries, Workers& workers) = 0;

 protected:
  Header header_;
};

}  // namespace cholfact
