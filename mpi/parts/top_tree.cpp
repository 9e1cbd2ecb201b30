#include "parts/top_tree.hpp"

#include <algorithm>
#include <map>

namespace cholfact::mpi {
namespace {

void merge_into(std::vector<Index>& rows, std::span<const Index> more) {
  std::vector<Index> both;
  both.reserve(rows.size() + more.size());
  std::ranges::set_union(rows, more, std::back_inserter(both));
  rows = std::move(both);
}

}  // namespace

TopTree::TopTree(std::span<const Supernode> all, const Mapping& mapping,
                 std::span<const Report> reports) {
  const Index n = all.empty() ? 0 : all.back().first_column + all.back().width;
  columns_ = Subset(n, [&](const auto& add) {
    for (const Report& report : reports) {
      for (const Pivot& pivot : report.pivots) add(pivot.column);
    }
  });
  rows_of_a_.resize(columns_.size());
  // Both are for cooperative fronts, by their first columns.
  std::map<Index, std::vector<Index>> rows;
  std::map<Index, std::vector<Index>> children;
  for (const Report& report : reports) {
    for (const Pivot& pivot : report.pivots) rows_of_a_[columns_.number(pivot.column)] = pivot.row;
    for (const auto [first_column, row] : report.entry_rows) rows[first_column].push_back(row);
  }

  std::vector<Index> own_fronts(reports.size());
  std::vector<Count> rows_read(reports.size());
  for (std::size_t f = 0; f < all.size(); ++f) {
    const auto [first_column, width, below, parent] = all[f];
    const int rank = mapping.ranks_of[f].begin;
    const Index local = mapping.is_individual(f) ? own_fronts[rank]++ : none;
    if (local != none && (parent == none || mapping.is_individual(parent))) continue;
    TopFront front{{first_column, first_column + width}, mapping.ranks_of[f], local, {}, {}};
    if (local != none) {
      const auto first = reports[rank].root_rows.begin() + rows_read[rank];
      front.rows.assign(first, first + below);
      rows_read[rank] += below;
    } else {
      front.rows = std::move(rows[first_column]);
      std::ranges::sort(front.rows);
      front.rows.erase(std::ranges::unique(front.rows).begin(), front.rows.end());
      front.children = std::move(children[first_column]);
      for (const Index child : front.children) merge_into(front.rows, fronts[child].rows);
      front.rows.erase(front.rows.begin(), std::ranges::lower_bound(front.rows, front.pivots.end));
    }
    if (parent != none)
      children[all[parent].first_column].push_back(static_cast<Index>(fronts.size()));
    fronts.push_back(std::move(front));
  }
}

}  // namespace cholfact::mpi
