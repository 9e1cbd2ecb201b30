#include "analysis/revision/homes.hpp"

#include <algorithm>
#include <utility>

#include "support/buckets.hpp"

namespace cholfact {
namespace {

/// The changed rows, with their neighbours.
struct Change {
  Change(Pattern pattern, std::span<const std::uint8_t> is_changed, Workers& workers) {
    const std::vector<Range> ranges = balanced_ranges(pattern.start, 4 * Count{workers.count()});
    std::vector<std::vector<std::pair<Index, Index>>> arcs(ranges.size());
    workers.for_each(static_cast<Index>(ranges.size()), [&](Index r) {
      for (Index j = ranges[r].begin; j < ranges[r].end; ++j) {
        const bool has_changed = is_changed[j] != 0;
        for (const Index i : pattern.column(j)) {
          if (is_changed[i] != 0) arcs[r].emplace_back(i, j);
          if (has_changed) arcs[r].emplace_back(j, i);
        }
      }
    });
    number.resize(pattern.n());
    for (Index i = 0; i < pattern.n(); ++i) {
      if (is_changed[i] == 0) continue;
      number[i] = static_cast<Index>(rows.size());
      rows.push_back(i);
    }
    // One place late, so that each start has moved to its list's end once that is filled.
    start.resize(rows.size() + 2);
    for (const auto& some : arcs) {
      for (const auto& arc : some) ++start[number[arc.first] + 2];
    }
    std::partial_sum(start.begin(), start.end(), start.begin());
    adjacent.resize(start.back());
    for (const auto& some : arcs) {
      for (const auto& [from, to] : some) adjacent[start[number[from] + 1]++] = to;
    }
  }

  [[nodiscard]] std::span<const Index> neighbours(Index row) const {
    return {adjacent.data() + start[number[row]], adjacent.data() + start[number[row] + 1]};
  }

  std::vector<Index> rows;
  /// Of each changed row among those.
  Array<Index> number;
  std::vector<Count> start;
  Array<Index> adjacent;
};

class HomeFinder {
 public:
  HomeFinder(Pattern pattern, std::span<const std::uint8_t> is_changed, const AssemblyTree& earlier,
             Workers& workers)
      : fronts_(earlier.fronts),
        root_(earlier.front_count()),
        first_(first_descendants(fronts_)),
        is_changed_(is_changed),
        change_(pattern, is_changed, workers),
        homes_{Array<Index>(std::max(pattern.n(), earlier.n())), std::vector<bool>(root_ + 1),
               std::vector<bool>(root_ + 1)} {
    first_.push_back(0);
    cut_into_domains(earlier.n());
    std::fill(homes_.of_row.begin() + earlier.n(), homes_.of_row.end(), root_);
    workers.for_each_piece({0, root_}, items_per_task / 16, [&](Range some) {
      for (Index f = some.begin; f < some.end; ++f) {
        for (Index j = 0; j < fronts_[f].width; ++j) {
          home(earlier.permutation[fronts_[f].first_column + j]) = home_of_front_[f];
        }
      }
    });
  }

  /// After a light change, the rows do best where they were. After remeshing, their numbers no
  /// longer say where they lie.
  Homes find() && {
    open_homes_of_change();
    for (std::size_t row = is_changed_.size(); row < homes_.of_row.size(); ++row) {
      homes_.is_open[homes_.of_row[row]] = true;
    }
    homes_.of_row.resize(is_changed_.size());
    const std::vector<Index> before = homes_of_change();
    const Count staying = settle([&](Index row) { return home(row) == root_; });
    const std::vector<Index> stayed = homes_of_change();
    restore(before);
    if (settle([](Index /*row*/) { return true; }) >= staying) restore(stayed);

    open_homes_of_change();
    for (Index f = 0; f < root_; ++f) {
      if (homes_.is_open[f]) homes_.is_open[parent_of(f)] = true;
    }
    for (Index f = 0; f < root_; ++f) homes_.is_open[f] = homes_.is_open[home_of_front_[f]];
    return std::move(homes_);
  }

 private:
  Index& home(Index row) { return homes_.of_row[row]; }
  [[nodiscard]] Index parent_of(Index f) const {
    return fronts_[f].parent == none ? root_ : fronts_[f].parent;
  }
  [[nodiscard]] bool holds(Index f, Index other) const { return first_[f] <= other && other <= f; }

  /// Smaller domains are ordered sooner, and larger ones follow a change better.
  void cut_into_domains(Index n) {
    const Index most_columns = std::max(n / 512, 256);
    home_of_front_.resize(root_);
    for (Index f = root_ - 1; f >= 0; --f) {
      const Index end = fronts_[f].first_column + fronts_[f].width;
      homes_.is_in_domain[f] = end - fronts_[first_[f]].first_column <= most_columns;
      home_of_front_[f] = homes_.is_in_domain[parent_of(f)] ? home_of_front_[parent_of(f)] : f;
    }
  }

  void open_homes_of_change() {
    for (const Index row : change_.rows) homes_.is_open[home(row)] = true;
  }

  [[nodiscard]] std::vector<Index> homes_of_change() const {
    std::vector<Index> homes = change_.rows;
    for (Index& item : homes) item = homes_.of_row[item];
    return homes;
  }

  void restore(std::span<const Index> homes) {
    for (std::size_t k = 0; k < homes.size(); ++k) home(change_.rows[k]) = homes[k];
  }

  /// Moves some of the changed rows to the nearest domain, and then lifts what must be lifted.
  /// Returns a measure of what the changed rows then add to the top.
  template <class Moves>
  Count settle(const Moves& moves) {
    std::vector<bool> waits(change_.rows.size());
    for (const Index row : change_.rows) waits[change_.number[row]] = moves(row);
    const auto is_waiting = [&](Index row) {
      return is_changed_[row] != 0 && waits[change_.number[row]];
    };
    std::vector<std::pair<Index, Index>> queue;
    for (const Index row : change_.rows) {
      if (!is_waiting(row)) continue;
      const auto around = change_.neighbours(row);
      const auto settled = std::ranges::find_if(around, [&](Index other) {
        return !is_waiting(other) && homes_.is_in_domain[home(other)];
      });
      if (settled != around.end()) queue.emplace_back(row, home(*settled));
    }
    for (const auto& item : queue) waits[change_.number[item.first]] = false;
    for (std::size_t k = 0; k < queue.size(); ++k) {
      const auto [row, domain] = queue[k];
      home(row) = domain;
      for (const Index other : change_.neighbours(row)) {
        if (!is_waiting(other)) continue;
        waits[change_.number[other]] = false;
        queue.emplace_back(other, domain);
      }
    }
    return lift();
  }

  /// Of two neighbours on different paths, one goes up to where those meet. If both have changed it
  /// is that of the later path, so a separator grows on one side only.
  Count lift() {
    Count burden = 0;
    for (const Index row : change_.rows) {
      for (const Index other : change_.neighbours(row)) {
        if (holds(home(other), home(row)) || holds(home(row), home(other))) continue;
        const bool goes_itself = is_changed_[other] == 0 || home(row) > home(other);
        Index& lifted = home(goes_itself ? row : other);
        while (!holds(lifted, home(goes_itself ? other : row))) lifted = parent_of(lifted);
      }
    }
    for (const Index row : change_.rows) burden += home(row) - first_[home(row)];
    return burden;
  }

  const std::vector<Supernode>& fronts_;
  Index root_;
  std::vector<Index> first_;
  std::vector<Index> home_of_front_;
  std::span<const std::uint8_t> is_changed_;
  Change change_;
  Homes homes_;
};

}  // namespace

Homes find_homes(Pattern pattern, std::span<const std::uint8_t> is_changed,
                 const AssemblyTree& earlier, Workers& workers) {
  return HomeFinder(pattern, is_changed, earlier, workers).find();
}

}  // namespace cholfact
