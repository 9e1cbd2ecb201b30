#include "files/table.hpp"

#include <algorithm>

#include "files/fields.hpp"
#include "files/table_layout.hpp"
#include "support/memory.hpp"

namespace cholfact {
namespace {

/// Reads values with either decimal mark, and refuses what may be separators of thousands.
class DecimalMarks {
 public:
  Scalar value(const Lines& place, std::string_view cell) {
    const std::size_t comma = cell.find(',');
    const bool has_comma = comma != std::string_view::npos;
    const bool has_point = cell.find('.') != std::string_view::npos;
    if (has_comma && commas_ == 0) first_comma_ = text(quote(cell), " on line ", place.number());
    commas_ += has_comma ? 1 : 0;
    points_ += has_point ? 1 : 0;
    if (commas_ > 0 && points_ > 0) {
      place.refuse("the file has both points and commas within numbers, as in ", first_comma_,
                   "; write one decimal mark, and no separators of thousands");
    }
    if (has_comma && may_be_thousands(cell, comma)) ++groups_;
    return value_in(place, cell, {.decimal_mark = has_comma ? ',' : '.'});
  }

  void check_commas(const std::string& file) const {
    if (commas_ == 0 || groups_ < commas_) return;
    fail(
        ErrorKind::bad_input, file, ": ", first_comma_,
        " is ambiguous: it has a decimal comma, or a separator of thousands; write decimal points");
  }

 private:
  static bool may_be_thousands(std::string_view cell, std::size_t comma) {
    const std::size_t first = cell.find_first_not_of("+-");
    return cell.size() == comma + 4 && comma > first && comma - first <= 3 && cell[first] != '0';
  }

  Count commas_ = 0;
  Count points_ = 0;
  Count groups_ = 0;
  std::string first_comma_;
};

/// Whether the first row says how much follows, or numbers the columns from 0 as pandas does.
bool describes_the_rest(std::span<const Scalar> first, Index n, Count columns) {
  const std::vector<Scalar> shape{static_cast<Scalar>(n), static_cast<Scalar>(columns)};
  if (first.size() <= 2 && std::equal(first.begin(), first.end(), shape.begin())) return true;
  // A lone 0 may as well be the first value of a vector that is too long.
  Scalar number = 0;
  return columns > 1 && std::ssize(first) == columns &&
         std::ranges::all_of(first, [&](Scalar name) { return name == number++; });
}

/// The first row may be a header of numbers, which only the count of the others shows.
struct Rows {
  std::vector<Scalar> first;
  Count first_line = 0;
  /// Row after row. Those beyond the matrix's are only counted.
  std::vector<Scalar> others;
  Count other_count = 0;
  Count columns = 0;
};

Rows read_rows(LineReader& reader, const TableLayout& layout, Index n) {
  const Lines& place = reader.place();
  DecimalMarks marks;
  Rows rows;
  Cells cells;
  if (!layout.next_row(reader, cells))
    place.refuse("the file has no numbers", layout.heading_note());
  for (const std::string_view cell : cells) rows.first.push_back(marks.value(place, cell));
  rows.first_line = place.number();
  rows.columns = std::ssize(cells);

  for (; layout.next_row(reader, cells); ++rows.other_count) {
    if (rows.other_count == 0) {
      rows.columns = std::ssize(cells);
      reader.expect_entries(n * rows.columns);
    }
    if (std::ssize(cells) != rows.columns) {
      place.refuse("the line has ", cells.size(), " values but the one before has ", rows.columns);
    }
    if (rows.other_count >= n) continue;
    if (rows.others.size() + cells.size() > rows.others.capacity()) {
      const Count size = std::min(2 * rows.other_count + 1, Count{n}) * rows.columns;
      require_memory(size * scalar_bytes, "the vectors of " + reader.name());
      rows.others.reserve(size);
    }
    for (const std::string_view cell : cells) rows.others.push_back(marks.value(place, cell));
  }
  if (!layout.has_semicolons()) marks.check_commas(reader.name());
  return rows;
}

[[noreturn]] void refuse_shape(const std::string& file, const TableLayout& layout, const Rows& rows,
                               Index n) {
  const Count count = rows.other_count + 1;
  const std::string hint = rows.other_count == n        ? text("; if line ", rows.first_line,
                                                               " is a header, put a letter or a # in it")
                           : rows.columns == n && n > 1 ? "; each right-hand side must be a column"
                                                        : layout.heading_note();
  fail(ErrorKind::bad_input, file, ": the file has ", count, " rows but the matrix has ", n, hint);
}

}  // namespace

DenseMatrix read_table_of_vectors(LineReader& reader, Index n) {
  const TableLayout layout(reader, TableLayout::Comma::unknown);
  Rows rows = read_rows(reader, layout, n);
  if (rows.other_count == 0 && rows.columns == n) return {n, 1, std::move(rows.first)};

  const bool first_is_header =
      rows.other_count == n && describes_the_rest(rows.first, n, rows.columns);
  if (!first_is_header && rows.other_count + 1 != n) refuse_shape(reader.name(), layout, rows, n);
  if (!first_is_header && std::ssize(rows.first) != rows.columns) {
    Lines(reader.name(), {}, rows.first_line)
        .refuse("the line has ", rows.first.size(), " values but the next has ", rows.columns);
  }

  require_memory(n * rows.columns * scalar_bytes, "the vectors of " + reader.name());
  DenseMatrix b{n, static_cast<Index>(rows.columns), {}};
  b.values.reserve(n * rows.columns);
  for (Index j = 0; j < b.columns; ++j) {
    if (!first_is_header) b.values.push_back(rows.first[j]);
    for (Count i = 0; i < rows.other_count; ++i) b.values.push_back(rows.others[i * b.columns + j]);
  }
  return b;
}

RowTable::RowTable(LineReader& reader, Index n) {
  const TableLayout layout(reader, TableLayout::Comma::separator);
  heading_note = layout.heading_note();
  for (Cells cells; layout.next_row(reader, cells);) {
    for (const std::string_view cell : cells) {
      if (count++ > Count{n} + 1) continue;
      items.push_back(static_cast<Index>(count_in(reader.place(), cell, "row", std::max(n, 1))));
    }
    if (first.empty()) first.assign(items.begin(), items.end());
  }
}

std::vector<Index> read_table_of_rows(LineReader& reader, Index n) {
  reader.expect_entries(n);
  auto [items, count, first, heading_note] = RowTable(reader, n);
  // A first line may give the count or the shape.
  const Count extra = count - n;
  if (extra == std::ssize(first) &&
      (describes_the_rest(first, n, 1) || describes_the_rest(first, 1, n))) {
    items.erase(items.begin(), items.begin() + extra);
  } else if (extra != 0) {
    fail(ErrorKind::bad_input, reader.name(), ": the permutation has ", count,
         " items but the matrix has ", n, " rows", heading_note);
  }
  return std::move(items);
}

}  // namespace cholfact
