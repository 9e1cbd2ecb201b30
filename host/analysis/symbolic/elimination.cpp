#include "analysis/symbolic/elimination.hpp"

#include <limits>
#include <numeric>
#include <utility>

#include "analysis/symbolic/stretches.hpp"

namespace cholfact {
namespace {

/// For each column, the first that it has an entry in common with; at the latest, itself.
Array<Index> earliest_neighbours(const Graph& graph, std::span<const Index> position,
                                 Workers& workers) {
  Array<Index> earliest(graph.n());
  workers.for_each_piece({0, graph.n()}, items_per_task, [&](Range some) {
    for (Index v = some.begin; v < some.end; ++v) {
      Index first = position[v];
      for (const Index u : graph.neighbours(v)) first = std::min(first, position[u]);
      earliest[position[v]] = first;
    }
  });
  return earliest;
}

/// Liu's algorithm: row i adopts the root of every tree that holds one of its earlier neighbours.
std::vector<Index> elimination_tree(const Graph& graph, const Permutation& permutation,
                                    Workers& workers) {
  const Array<Index> position = positions_in(permutation, workers);
  std::vector<Index> parent(graph.n(), none);
  Array<Index> shortcut(graph.n(), none);
  const std::vector<Stretch> stretches =
      find_stretches(earliest_neighbours(graph, position, workers), workers.count());
  ascend(stretches, workers, [&](Index i) {
    for (const Index neighbour : graph.neighbours(permutation[i])) {
      for (Index j = position[neighbour]; j != none && j < i;) {
        const Index above = std::exchange(shortcut[j], i);
        if (above == none) parent[j] = i;
        j = above;
      }
    }
  });
  return parent;
}

/// Each node's place in the postorder that keeps siblings in their order.
Array<Index> places_in_postorder(std::span<const Index> parent) {
  const auto n = static_cast<Index>(parent.size());
  Array<Index> size(n, 1);
  for (Index j = 0; j < n; ++j) {
    if (parent[j] != none) size[parent[j]] += size[j];
  }
  // Going down, a node's size gives way to the end of the room that its descendants have left.
  Array<Index>& room_end = size;
  Array<Index> place(n);
  Index roots_end = n;
  for (Index j = n - 1; j >= 0; --j) {
    Index& end = parent[j] == none ? roots_end : room_end[parent[j]];
    place[j] = end - 1;
    end -= std::exchange(room_end[j], place[j]);
  }
  return place;
}

/// After Gilbert, Ng and Peyton. Row i of L is a subtree of the elimination tree: the union of the
/// paths from i's earlier neighbours up to i. Add i's weight at the start of each path, and take it
/// away where the path meets the previous one in postorder, and at the parent of i. The sum under a
/// column is then the weight of the row subtrees that hold it, which is its count.
class ColumnCounter {
 public:
  ColumnCounter(const Graph& graph, const Elimination& elimination, Workers& workers)
      : graph_(graph),
        vertex_(elimination.permutation),
        parent_(elimination.parent),
        workers_(workers),
        position_(positions_in(vertex_, workers)),
        sum_(graph.n()),
        link_(identity_permutation(graph.n())) {}

  /// Subtrees are counted on their own. To the top, each is then one start of every row it holds.
  std::vector<Index> count() && {
    const std::vector<Stretch> stretches = stretches_of_forest(parent_, workers_.count());
    std::vector<std::vector<Start>> leaving(stretches.size());
    PerWorker<Array<Index>> scratch(workers_);
    for_each_closed(stretches, workers_, [&](Index s, Range columns) {
      leaving[s] = count_subtrees(columns, scratch.own());
    });

    Array<Index> latest(graph_.n(), none);
    const auto start_after_latest = [&](Start start) {
      start_path(start, std::exchange(latest[start.row], start.column));
    };
    for (std::size_t s = 0; s < stretches.size(); ++s) {
      for (const Start start : leaving[s]) start_after_latest(start);
      if (stretches[s].is_closed) continue;
      for (Index j = stretches[s].nodes.begin; j < stretches[s].nodes.end; ++j) {
        for_each_start(j, start_after_latest);
        if (parent_[j] != none) pass_up(j);
      }
    }
    return std::move(sum_);
  }

 private:
  struct Start {
    Index row;
    Index column;
    Index weight;
  };

  /// Returns the paths that go on above the roots. `latest` is where each row last started one.
  std::vector<Start> count_subtrees(Range columns, Array<Index>& latest) {
    latest.resize(graph_.n(), none);
    std::vector<Start> leaving;
    for (Index first = columns.begin, root = first; root < columns.end; first = ++root) {
      while (parent_[root] != none && parent_[root] < columns.end) root = parent_[root];
      for (Index j = first; j <= root; ++j) {
        for_each_start(j, [&](Start start) {
          const Index previous = std::exchange(latest[start.row], j);
          const bool is_first = previous < first || previous > root;
          start_path(start, is_first ? none : previous);
          if (is_first && start.row > root) {
            leaving.push_back({start.row, parent_[root], start.weight});
          }
        });
        if (j < root) pass_up(j);
      }
    }
    return leaving;
  }

  template <class Visit>
  void for_each_start(Index j, const Visit& visit) const {
    visit(Start{j, j, graph_.weight(vertex_[j])});
    for (const Index u : graph_.neighbours(vertex_[j])) {
      if (position_[u] > j) visit(Start{position_[u], j, graph_.weight(u)});
    }
  }

  void start_path(Start start, Index previous) {
    Index meeting = previous;
    while (meeting != none && link_[meeting] != meeting) {
      meeting = link_[meeting] = link_[link_[meeting]];
    }
    if (meeting == start.column) return;
    sum_[start.column] += start.weight;
    if (meeting != none) sum_[meeting] -= start.weight;
  }

  void pass_up(Index j) {
    sum_[parent_[j]] += sum_[j] - graph_.weight(vertex_[j]);
    link_[j] = parent_[j];
  }

  const Graph& graph_;
  const Permutation& vertex_;
  std::span<const Index> parent_;
  Workers& workers_;
  Array<Index> position_;
  std::vector<Index> sum_;
  /// Finished columns link towards their lowest unfinished ancestor.
  std::vector<Index> link_;
};

/// The elimination of whole vertices. The counts are those of their first columns.
Elimination eliminate_vertices(const Graph& graph, const Permutation& permutation,
                               Workers& workers) {
  const std::vector<Index> parent = elimination_tree(graph, permutation, workers);
  const Array<Index> place = places_in_postorder(parent);
  Elimination result{Permutation(graph.n()), std::vector<Index>(graph.n()), {}};
  workers.for_each_piece({0, graph.n()}, items_per_task, [&](Range some) {
    for (Index j = some.begin; j < some.end; ++j) {
      result.permutation[place[j]] = permutation[j];
      result.parent[place[j]] = parent[j] == none ? none : place[parent[j]];
    }
  });
  result.column_count = ColumnCounter(graph, result, workers).count();
  return result;
}

Elimination with_totals(Elimination elimination) {
  for (const Count count : elimination.column_count) {
    elimination.nnz_l += count;
    if (__builtin_add_overflow(elimination.flops, count * count, &elimination.flops)) {
      elimination.flops = std::numeric_limits<Count>::max();
    }
  }
  return elimination;
}

}  // namespace

Elimination eliminate(const Graph& graph, const Permutation& permutation, Workers& workers) {
  return with_totals(eliminate_vertices(graph, permutation, workers));
}

Elimination eliminate(const CompressedGraph& compressed, const Permutation& permutation,
                      Workers& workers) {
  const Graph& graph = compressed.graph;
  const auto n = static_cast<Index>(compressed.rows.size());
  if (graph.n() == n) return eliminate(graph, permutation, workers);

  const Elimination whole = eliminate_vertices(graph, permutation, workers);
  Array<Index> first_column(graph.n());
  std::transform_exclusive_scan(whole.permutation.begin(), whole.permutation.end(),
                                first_column.begin(), 0, std::plus(),
                                [&](Index v) { return graph.weight(v); });
  Elimination result{Permutation(n), std::vector<Index>(n), std::vector<Index>(n)};
  workers.for_each_piece({0, graph.n()}, items_per_task, [&](Range some) {
    for (Index k = some.begin; k < some.end; ++k) {
      Index j = first_column[k];
      for (const Index row : compressed.rows_of(whole.permutation[k])) {
        result.permutation[j] = row;
        result.column_count[j] = whole.column_count[k] - (j - first_column[k]);
        result.parent[j] = j + 1;
        ++j;
      }
      result.parent[j - 1] = whole.parent[k] == none ? none : first_column[whole.parent[k]];
    }
  });
  return with_totals(std::move(result));
}

}  // namespace cholfact
