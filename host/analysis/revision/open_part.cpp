#include "analysis/revision/open_part.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "support/scramble.hpp"

namespace cholfact {

OpenPart::OpenPart(Pattern pattern, std::span<const RowHash> hashes, ChangedRows is_changed,
                   const Domains& domains, Workers& workers)
    : domains_(domains), earlier_(domains.tree()), number_(pattern.n(), none) {
  find_rows(is_changed);
  copy_entries(pattern, workers);
  // No stub may be taken for the twin of a row.
  Array<RowHash> own_hashes(start_.size() - 1);
  for (Index j = 0; j < std::ssize(own_hashes); ++j) {
    own_hashes[j] = j < stub_count() ? scramble(~Count{j}) : hashes[rows_[j - stub_count()]];
  }
  compressed_ = compress({start_, entries_}, own_hashes, workers);
}

void OpenPart::find_rows(ChangedRows is_changed) {
  // Until the rows are numbered, `number_` says which of these is theirs.
  std::vector<Place> places(1);
  const auto n = static_cast<Index>(number_.size());
  std::fill(number_.begin() + std::min(earlier_.n(), n), number_.end(), 0);
  for (Index f = 0; f < earlier_.front_count(); ++f) {
    const Supernode& front = earlier_.fronts[f];
    if (!domains_.is_open(f)) {
      if (front.parent != none && domains_.is_open(front.parent)) kept_roots_.push_back(f);
      continue;
    }
    for (Index j = front.first_column; j < front.first_column + front.width; ++j) {
      const Index row = earlier_.permutation[j];
      if (row >= n) continue;
      number_[row] = static_cast<Index>(places.size());
      places.push_back({domains_.home_of(f), j, is_changed[row] != 0});
    }
  }
  for (Index row = 0; row < n; ++row) {
    if (number_[row] == none) continue;
    places_.push_back(places[number_[row]]);
    number_[row] = stub_count() + static_cast<Index>(rows_.size());
    rows_.push_back(row);
  }
}

void OpenPart::copy_entries(Pattern pattern, Workers& workers) {
  const Range all{0, stub_count() + static_cast<Index>(rows_.size())};
  const auto for_each_entry = [&](Index j, const auto& visit) {
    if (j < stub_count()) {
      for (const Index row : earlier_.rows_of(kept_roots_[j]))
        visit(number_[earlier_.permutation[row]], none);
      return;
    }
    const Index column = rows_[j - stub_count()];
    for (Count p = pattern.start[column]; p < pattern.start[column + 1]; ++p) {
      if (number_[pattern.rows[p]] != none) visit(number_[pattern.rows[p]], p);
    }
  };
  start_.assign(Count{all.size()} + 1, 0);
  workers.for_each_piece(all, items_per_task / 8, [&](Range some) {
    for (Index j = some.begin; j < some.end; ++j) {
      Count count = 0;
      for_each_entry(j, [&](Index /*i*/, Count /*source*/) { ++count; });
      start_[j + 1] = count;
    }
  });
  std::partial_sum(start_.begin(), start_.end(), start_.begin());
  entries_.resize(start_.back());
  sources_.resize(start_.back());
  workers.for_each_piece(all, items_per_task / 8, [&](Range some) {
    for (Index j = some.begin; j < some.end; ++j) {
      Count end = start_[j];
      for_each_entry(j, [&](Index i, Count source) {
        entries_[end] = i;
        sources_[end++] = source;
      });
      if (j < stub_count()) std::sort(entries_.begin() + start_[j], entries_.begin() + end);
    }
  });
}

/// Twins are neighbours, so the latest of their homes lies above the others.
OpenPart::Place OpenPart::place_of(Index vertex) const {
  if (vertex < stub_count()) return {kept_roots_[vertex], none, false};
  Place latest{.has_changed = false};
  for (const Index i : compressed_.rows_of(vertex)) {
    const Place place = places_[i - stub_count()];
    latest = {std::max(latest.home, place.home), std::max(latest.column, place.column),
              latest.has_changed || place.has_changed};
  }
  return latest;
}

void OpenPart::copy_counts(const Elimination& elimination, std::span<Index> counts_of_rows) const {
  for (Index j = 0; j < elimination.n(); ++j) {
    const Index i = elimination.permutation[j] - stub_count();
    if (i >= 0) counts_of_rows[rows_[i]] = elimination.column_count[j];
  }
}

JoinedPartition OpenPart::join(const SupernodePartition& own, Workers& workers) const {
  // The kept fronts come first. Each supernode's `first_column` is that of its source for now.
  std::vector<Supernode> supernodes;
  std::vector<Index> kept;
  std::vector<Index> number(earlier_.front_count(), none);
  for (Index f = 0; f < earlier_.front_count(); ++f) {
    if (domains_.is_open(f)) continue;
    number[f] = static_cast<Index>(supernodes.size());
    supernodes.push_back(earlier_.fronts[f]);
    kept.push_back(f);
  }
  for (Supernode& front : supernodes) {
    if (front.parent != none) front.parent = number[front.parent];
  }

  // A supernode of stubs alone is left out, and its parent takes their subtrees.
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

  kept.resize(supernodes.size(), none);
  const auto count = static_cast<Index>(supernodes.size());
  JoinedPartition whole{{Permutation(number_.size()), supernodes}, std::vector<Index>(count)};
  const std::vector<Index> source = arrange(whole.supernodes);
  workers.for_each_piece({0, count}, items_per_task / 16, [&](Range some) {
    for (Index s = some.begin; s < some.end; ++s) {
      const Supernode& from = supernodes[source[s]];
      whole.kept[s] = kept[source[s]];
      const Permutation& columns = whole.kept[s] == none ? new_rows : earlier_.permutation;
      std::copy_n(&columns[from.first_column], from.width,
                  &whole.permutation[whole.supernodes[s].first_column]);
    }
  });
  return whole;
}

AssemblyTree OpenPart::tree_within(const JoinedPartition& whole, Workers& workers) const {
  SupernodePartition own;
  std::vector<Index> own_number(whole.supernodes.size());
  for (std::size_t s = 0; s < whole.supernodes.size(); ++s) {
    const Supernode& front = whole.supernodes[s];
    const auto first = static_cast<Index>(own.permutation.size());
    if (whole.kept[s] == none) {
      for (const Index row : std::span(whole.permutation).subspan(front.first_column, front.width))
        own.permutation.push_back(number_[row]);
    } else if (front.parent != none && whole.kept[front.parent] == none) {
      const auto stub = std::ranges::lower_bound(kept_roots_, whole.kept[s]);
      own.permutation.push_back(static_cast<Index>(stub - kept_roots_.begin()));
    } else {
      continue;
    }
    own_number[s] = static_cast<Index>(own.supernodes.size());
    own.supernodes.push_back(
        {first, static_cast<Index>(own.permutation.size()) - first, front.below, front.parent});
  }
  for (Supernode& front : own.supernodes) {
    if (front.parent != none) front.parent = own_number[front.parent];
  }
  AssemblyTree tree = build_assembly_tree({start_, entries_}, std::move(own), workers);
  tree.read_values_from(sources_, std::ssize(sources_));
  for (Index& i : tree.permutation) i = i < stub_count() ? none : rows_[i - stub_count()];
  return tree;
}

}  // namespace cholfact
