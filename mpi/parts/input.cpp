#include "parts/input.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "comm/messages.hpp"
#include "support/checks.hpp"
#include "support/text.hpp"

namespace cholfact::mpi {
namespace {

/// Calls visit(i, j, p) for entry p, where i counts from the first of these rows.
template <class Visit>
void for_each_entry(RowsView rows, const Visit& visit) {
  for (Index i = 0; i + 1 < std::ssize(rows.row_start); ++i) {
    for (Count p = rows.row_start[i]; p < rows.row_start[i + 1]; ++p) visit(i, rows.columns[p], p);
  }
}

void check_columns(RowsView rows, Count first_row, Count n) {
  for_each_entry(rows, [&](Index i, Index j, Count p) {
    const auto refuse = [&](const auto&... fault) {
      fail(ErrorKind::bad_input, "the entry (", first_row + i + 1, ", ", Count{j} + 1, ") ",
           fault...);
    };
    if (j < 0 || j >= n) refuse("is outside the matrix: the ranks gave ", n, " rows in all");
    if (p > rows.row_start[i] && j <= rows.columns[p - 1]) {
      refuse("is repeated or out of order; columns must increase within a row");
    }
  });
}

void check_both_triangles(RowsView rows) {
  for_each_entry(rows, [&](Index i, Index j, Count /*p*/) {
    const auto begin = rows.columns.begin();
    if (std::binary_search(begin + rows.row_start[j], begin + rows.row_start[j + 1], i)) return;
    fail(ErrorKind::bad_input, "the rows hold the entry (", i + 1, ", ", j + 1, ") but not (",
         j + 1, ", ", i + 1, "); give one triangle, or the whole of both");
  });
}

/// Turns all the rows into the lower triangle in compressed columns, which is also the upper
/// triangle in compressed rows.
void take_one_triangle(std::vector<Count> row_start, std::vector<Index> columns, Input& input) {
  const RowsView rows{row_start, columns};
  bool has_lower = false;
  bool has_upper = false;
  for_each_entry(rows, [&](Index i, Index j, Count /*p*/) {
    has_lower |= j < i;
    has_upper |= j > i;
  });
  SymmetricMatrix& a = input.pattern;
  a.n = static_cast<Index>(row_start.size() - 1);
  if (!has_lower) {
    a.column_start = std::move(row_start);
    a.rows = std::move(columns);
    return;
  }
  if (has_upper) check_both_triangles(rows);

  const auto for_each_read = [&](const auto& visit) {
    for_each_entry(rows, [&](Index i, Index j, Count p) {
      if (j >= i || !has_upper) visit(std::max(i, j), std::min(i, j), p);
    });
  };
  a.column_start.assign(row_start.size(), 0);
  for_each_read([&](Index /*row*/, Index column, Count /*p*/) { ++a.column_start[column + 1]; });
  std::partial_sum(a.column_start.begin(), a.column_start.end(), a.column_start.begin());
  a.rows.resize(a.column_start.back());
  input.layout.sources.resize(a.rows.size());
  std::vector<Count> next = a.column_start;
  for_each_read([&](Index row, Index column, Count p) {
    a.rows[next[column]] = row;
    input.layout.sources[next[column]++] = p;
  });
}

}  // namespace

InputLayout InputLayout::on_first_rank(const SymmetricMatrix& a, int ranks) {
  InputLayout layout{
      std::vector<Count>(ranks + 1, a.n), std::vector<Count>(ranks + 1, std::ssize(a.rows)), {}};
  layout.first_row.front() = layout.first_value.front() = 0;
  return layout;
}

Input gather_pattern(const Communicator& communicator, RowsView rows) {
  struct Sizes {
    Count rows;
    Count values;
  };
  communicator.together(
      [&] { check_starts("row_start", rows.row_start, std::ssize(rows.columns)); });
  const std::vector<Sizes> sizes =
      communicator.all_gather(Sizes{std::ssize(rows.row_start) - 1, std::ssize(rows.columns)});

  // Even an empty matrix takes memory.
  std::optional<Input> input;
  std::vector<Count> row_ends;
  communicator.together([&] {
    InputLayout layout{{0}, {0}, {}};
    for (const Sizes& of_rank : sizes) {
      layout.first_row.push_back(layout.first_row.back() + of_rank.rows);
      layout.first_value.push_back(layout.first_value.back() + of_rank.values);
    }
    const Count n = layout.first_row.back();
    if (n >= std::numeric_limits<Index>::max()) {
      fail(ErrorKind::resource, "the ranks gave ", n, " rows, and the limit is 2^31 - 2");
    }
    const int rank = communicator.rank();
    check_columns(rows, layout.first_row[rank], n);
    for (const Count start : rows.row_start.subspan(rank == 0 ? 0 : 1)) {
      row_ends.push_back(layout.first_value[rank] + start);
    }
    input.emplace().first_row = static_cast<Index>(layout.first_row[rank]);
    if (rank == 0) input->layout = std::move(layout);
  });

  std::vector<Count> row_start = gather<Count>(communicator, row_ends);
  std::vector<Index> columns = gather(communicator, rows.columns);
  communicator.together([&] {
    if (communicator.rank() == 0)
      take_one_triangle(std::move(row_start), std::move(columns), *input);
  });
  return std::move(*input);
}

}  // namespace cholfact::mpi
