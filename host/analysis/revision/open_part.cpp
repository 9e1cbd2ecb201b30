#include "analysis/revision/open_part.hpp"

#include <numeric>

#include "analysis/ordering/dissection/dissection.hpp"
#include "support/scramble.hpp"

namespace cholfact {

OpenPart::OpenPart(Pattern pattern, std::span<const RowHash> hashes, const AssemblyTree& earlier,
                   const Homes& homes, Workers& workers)
    : earlier_(earlier), homes_(homes) {
  for (Index f = 0; f < earlier.front_count(); ++f) {
    const Index parent = earlier.fronts[f].parent;
    if (!homes.is_open[f] && parent != none && homes.is_open[parent]) kept_roots_.push_back(f);
  }
  Array<Index> number(pattern.n());
  for (Index i = 0; i < pattern.n(); ++i) {
    const bool is_open = homes.is_open[homes.of_row[i]];
    number[i] = is_open ? stub_count() + static_cast<Index>(rows_.size()) : none;
    if (is_open) rows_.push_back(i);
  }

  const Range all{0, stub_count() + static_cast<Index>(rows_.size())};
  const auto for_each_entry = [&](Index j, const auto& visit) {
    if (j < stub_count()) {
      for (const Index row : earlier.rows_of(kept_roots_[j]))
        visit(number[earlier.permutation[row]]);
      return;
    }
    for (const Index i : pattern.column(rows_[j - stub_count()])) {
      if (number[i] != none) visit(number[i]);
    }
  };
  Array<Count> start(Count{all.size()} + 1, 0);
  Array<RowHash> own_hashes(all.size());
  workers.for_each_piece(all, items_per_task / 8, [&](Range some) {
    for (Index j = some.begin; j < some.end; ++j) {
      for_each_entry(j, [&](Index /*i*/) { ++start[j + 1]; });
      // No stub may be taken for the twin of a row.
      own_hashes[j] = j < stub_count() ? scramble(~Count{j}) : hashes[rows_[j - stub_count()]];
    }
  });
  std::partial_sum(start.begin(), start.end(), start.begin());
  Array<Index> rows(start.back());
  workers.for_each_piece(all, items_per_task / 8, [&](Range some) {
    for (Index j = some.begin; j < some.end; ++j) {
      auto end = rows.begin() + start[j];
      for_each_entry(j, [&](Index i) { *end++ = i; });
      if (j < stub_count()) std::sort(rows.begin() + start[j], end);
    }
  });
  compressed_ = compress({start, rows}, own_hashes, workers);
}

Permutation OpenPart::order(Workers& workers) const {
  const Graph& graph = compressed_.graph;
  // Twins are neighbours, so the latest of their homes lies above the others.
  std::vector<Index> home(graph.n(), none);
  std::vector<Index> part_of_home(homes_.is_open.size(), none);
  dissection::Division domains{Array<Index>(graph.n()), 0};
  for (Index v = stub_count(); v < graph.n(); ++v) {
    for (const Index i : compressed_.rows_of(v)) {
      home[v] = std::max(home[v], homes_.of_row[rows_[i - stub_count()]]);
    }
    if (homes_.is_in_domain[home[v]] && part_of_home[home[v]] == none) {
      part_of_home[home[v]] = domains.count++;
    }
  }
  for (Index v = 0; v < graph.n(); ++v) {
    const bool is_in_domain = home[v] != none && homes_.is_in_domain[home[v]];
    domains.part[v] = is_in_domain ? part_of_home[home[v]] : domains.count;
  }
  Permutation order = dissect_parts(graph, domains, workers);

  // Within a front of the top, rows that are new to it come last.
  std::vector<Index> place(graph.n(), earlier_.n());
  Array<Index> vertex_of(homes_.of_row.size());
  for (Index v = stub_count(); v < graph.n(); ++v) {
    for (const Index i : compressed_.rows_of(v)) vertex_of[rows_[i - stub_count()]] = v;
  }
  for (Index f = 0; f < earlier_.front_count(); ++f) {
    if (!homes_.is_open[f] || homes_.is_in_domain[f]) continue;
    const Supernode& front = earlier_.fronts[f];
    for (Index j = front.first_column; j < front.first_column + front.width; ++j) {
      const Index row = earlier_.permutation[j];
      if (row < std::ssize(vertex_of) && homes_.of_row[row] == f) place[vertex_of[row]] = j;
    }
  }
  const auto rest =
      std::ranges::find(order, domains.count, [&](Index v) { return domains.part[v]; });
  std::ranges::sort(rest, order.end(), {},
                    [&](Index v) { return std::tuple(home[v], place[v], v); });
  std::rotate(order.begin(), rest, rest + stub_count());
  return order;
}

void OpenPart::copy_counts(const Elimination& elimination, std::span<Index> counts_of_rows) const {
  for (Index j = 0; j < elimination.n(); ++j) {
    const Index i = elimination.permutation[j] - stub_count();
    if (i >= 0) counts_of_rows[rows_[i]] = elimination.column_count[j];
  }
}

SupernodePartition OpenPart::join(const SupernodePartition& own, Workers& workers) const {
  // The kept fronts come first. Each supernode's `first_column` is that of its source for now.
  std::vector<Supernode> supernodes;
  std::vector<Index> number(earlier_.front_count(), none);
  for (Index f = 0; f < earlier_.front_count(); ++f) {
    if (homes_.is_open[f]) continue;
    number[f] = static_cast<Index>(supernodes.size());
    supernodes.push_back(earlier_.fronts[f]);
  }
  for (Supernode& front : supernodes) {
    if (front.parent != none) front.parent = number[front.parent];
  }

  // A supernode of stubs alone is left out, and its parent takes their subtrees.
  const auto kept = static_cast<Index>(supernodes.size());
  std::vector<Index> new_rows;
  std::vector<Index> own_number(own.supernodes.size(), none);
  const auto columns_of = [&](const Supernode& s) {
    return std::span(own.permutation).subspan(s.first_column, s.width);
  };
  for (std::size_t s = 0; s < own.supernodes.size(); ++s) {
    const auto first = static_cast<Index>(new_rows.size());
    for (const Index i : columns_of(own.supernodes[s])) {
      if (i >= stub_count()) new_rows.push_back(rows_[i - stub_count()]);
    }
    if (std::ssize(new_rows) == first) continue;
    own_number[s] = static_cast<Index>(supernodes.size());
    supernodes.push_back(
        {first, static_cast<Index>(new_rows.size()) - first, own.supernodes[s].below});
  }
  for (std::size_t s = 0; s < own.supernodes.size(); ++s) {
    const Index parent =
        own.supernodes[s].parent == none ? none : own_number[own.supernodes[s].parent];
    if (own_number[s] != none) supernodes[own_number[s]].parent = parent;
    for (const Index i : columns_of(own.supernodes[s])) {
      if (i < stub_count())
        supernodes[number[kept_roots_[i]]].parent = own_number[s] == none ? parent : own_number[s];
    }
  }

  SupernodePartition whole{Permutation(homes_.of_row.size()), supernodes};
  const std::vector<Index> source = arrange(whole.supernodes);
  workers.for_each_piece(
      {0, static_cast<Index>(source.size())}, items_per_task / 16, [&](Range some) {
        for (Index s = some.begin; s < some.end; ++s) {
          const Supernode& from = supernodes[source[s]];
          std::copy_n(
              (source[s] < kept ? earlier_.permutation : new_rows).begin() + from.first_column,
              from.width, whole.permutation.begin() + whole.supernodes[s].first_column);
        }
      });
  return whole;
}

}  // namespace cholfact
