#include "layout/share_layout.hpp"

#include <algorithm>

namespace cholfact::mpi {
namespace {

/// Of the update matrix's strips. Wider ones store more above the diagonal.
constexpr Index strip_width = 256;

void cut_into_strips(const Share& share, ShareLayout& layout) {
  const auto count = static_cast<Index>(share.columns.size());
  for (Index begin = 0; begin < count;) {
    const bool in_panel = begin < share.pivot_columns();
    const Index end =
        in_panel ? begin + share.grid.block({share.columns[begin], share.pivots.end}, 0).size()
                 : std::min(sliver_top(begin + layout.skew) - layout.skew + strip_width, count);
    if (begin == 0 && in_panel) layout.skew = round_up(end, sliver) - end;

    Count& size = in_panel ? layout.panel_size : layout.update_size;
    const Index top = sliver_top(layout.top[begin]);
    const Index stride = stride_for(layout.row_count() - top);
    layout.strip_of.resize(end, static_cast<Index>(layout.strips.size()));
    layout.strips.push_back({{begin, end}, top, stride, size});
    layout.panel_strips += in_panel ? 1 : 0;
    size += Count{end - begin} * stride;
    begin = end;
  }
}

}  // namespace

ShareLayout::ShareLayout(const Share& share) : columns_by_grid_row(share.grid.rows()) {
  const auto rows = static_cast<Index>(share.rows.size());
  for (Index i = 0; i < rows; ++i) {
    if (share.grid.column_of(share.rows[i]) == share.place.column)
      rows_that_are_columns.push_back(i);
  }
  Index i = 0;
  for (Index j = 0; j < std::ssize(share.columns); ++j) {
    columns_by_grid_row[share.grid.row_of(share.columns[j])].push_back(j);
    while (i < rows && share.rows[i] < share.columns[j]) ++i;
    top.push_back(i);
    entries_before.push_back(entries_before.back() + rows - i);
    if (j < share.pivot_columns()) {
      diagonal_rows.push_back(i < rows && share.rows[i] == share.columns[j] ? i : none);
    }
  }
  top.push_back(rows);
  cut_into_strips(share, *this);
}

void ShareLayout::place(Count panels, Count update) {
  panel_offset = panels;
  update_offset = update;
  for (Index s = 0; s < std::ssize(strips); ++s)
    strips[s].offset += s < panel_strips ? panels : update;
}

Count ShareLayout::bytes() const {
  return bytes_of(top, entries_before, diagonal_rows, strips, strip_of, rows_that_are_columns,
                  columns_by_grid_row) +
         column_count() * Count{sizeof(Index)};
}

}  // namespace cholfact::mpi
