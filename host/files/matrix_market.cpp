#include "files/matrix_market.hpp"

#include <algorithm>
#include <limits>

#include "files/fields.hpp"

namespace cholfact {
namespace {

using Symmetry = StoredMatrix::Symmetry;

std::string lower_case(std::string_view word) {
  std::string result(word);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

class Parser {
 public:
  explicit Parser(const std::string& path) : reader_(path) { matrix_.name = input_name(path); }

  StoredMatrix parse() {
    read_banner();
    read_size();
    // The header is not trusted with more memory than this until the entries have been seen.
    constexpr Count most_reserved = Count{1} << 22;
    matrix_.entries.reserve(std::min(declared_, most_reserved));
    if (is_array_) {
      read_array();
    } else {
      read_coordinates();
    }
    expect_end();
    return std::move(matrix_);
  }

 private:
  void read_banner() {
    const auto line = reader_.next();
    if (!line) reader_.refuse("the file is empty");
    Fields fields(reader_, *line);
    if (lower_case(fields.word()) != "%%matrixmarket") {
      reader_.refuse("not a Matrix Market file: it does not start with %%MatrixMarket");
    }
    keyword(fields, {"matrix"});
    is_array_ = keyword(fields, {"coordinate", "array"}) == "array";
    const std::string field = keyword(fields, {"real", "double", "integer", "pattern", "complex"});
    if (field == "complex") reader_.refuse("the matrix is complex; only real ones are supported");
    matrix_.has_values = field != "pattern";
    if (is_array_ && !matrix_.has_values) reader_.refuse("an array file cannot be a pattern");
    const std::string symmetry =
        keyword(fields, {"general", "symmetric", "hermitian", "skew-symmetric"});
    matrix_.symmetry = symmetry == "general"          ? Symmetry::general
                       : symmetry == "skew-symmetric" ? Symmetry::skew
                                                      : Symmetry::symmetric;
  }

  std::string keyword(Fields& fields, std::initializer_list<std::string_view> choices) const {
    const std::string_view field = fields.word();
    std::string word = lower_case(field);
    if (std::find(choices.begin(), choices.end(), word) == choices.end()) {
      std::string list;
      for (const std::string_view choice : choices) list += text(list.empty() ? "" : ", ", choice);
      reader_.refuse("the banner has ", quote(field), " where it needs one of: ", list);
    }
    return word;
  }

  void read_size() {
    auto fields = next_data();
    if (!fields) reader_.refuse("the file ends before its size line");
    constexpr Count most_rows = std::numeric_limits<Index>::max() - 1;
    const Count rows = fields->count("number of rows", most_rows);
    const Count columns = fields->count("number of columns", most_rows);
    matrix_.rows = static_cast<Index>(rows);
    matrix_.columns = static_cast<Index>(columns);
    if (matrix_.symmetry != Symmetry::general && rows != columns) {
      reader_.refuse("the matrix is not square: it is ", rows, " x ", columns);
    }
    if (!is_array_) {
      declared_ = fields->count("number of entries", std::numeric_limits<Count>::max());
    } else if (matrix_.symmetry == Symmetry::general) {
      declared_ = rows * columns;
    } else {
      declared_ = rows * (matrix_.symmetry == Symmetry::skew ? rows - 1 : rows + 1) / 2;
    }
    fields->expect_end();
  }

  void read_coordinates() {
    while (std::ssize(matrix_.entries) < declared_) {
      Fields fields = next_entry();
      const Index row = index(fields, "row", matrix_.rows);
      const Index column = index(fields, "column", matrix_.columns);
      matrix_.entries.push_back({row, column, matrix_.has_values ? fields.value() : 0});
      fields.expect_end();
    }
  }

  void read_array() {
    for (Index column = 0; std::ssize(matrix_.entries) < declared_; ++column) {
      const Index top = matrix_.symmetry == Symmetry::general ? 0
                        : matrix_.symmetry == Symmetry::skew  ? column + 1
                                                              : column;
      for (Index row = top; row < matrix_.rows; ++row) {
        Fields fields = next_entry();
        matrix_.entries.push_back({row, column, fields.value()});
        fields.expect_end();
      }
    }
  }

  Index index(Fields& fields, const char* what, Index size) const {
    const Count number = fields.count(what, size);
    if (number == 0) {
      reader_.refuse("the ", what, " is 0: the file looks 0-based, but the format counts from 1");
    }
    return static_cast<Index>(number - 1);
  }

  void expect_end() {
    Count found = declared_;
    while (next_data()) ++found;
    if (found != declared_) refuse_count(found);
  }

  Fields next_entry() {
    const auto fields = next_data();
    if (!fields) refuse_count(std::ssize(matrix_.entries));
    return *fields;
  }

  [[noreturn]] void refuse_count(Count found) const {
    reader_.refuse("the file declares ", declared_, " entries but holds ", found);
  }

  /// The next line that is neither blank nor a comment.
  std::optional<Fields> next_data() {
    while (const auto line = reader_.next()) {
      const Fields fields(reader_, *line);
      if (!fields.empty() && !fields.is_comment()) return fields;
    }
    return std::nullopt;
  }

  LineReader reader_;
  StoredMatrix matrix_;
  bool is_array_ = false;
  Count declared_ = 0;
};

}  // namespace

StoredMatrix read_matrix_market(const std::string& path) {
  return Parser(path).parse();
}

}  // namespace cholfact
