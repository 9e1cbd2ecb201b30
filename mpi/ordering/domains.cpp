#include "ordering/domains.hpp"

#include "analysis/ordering/dissection/dissection.hpp"

namespace cholfact::mpi {
namespace {

using dissection::Point;

/// Gives the vertices that have no lists the arcs back to those that name them.
void add_arcs_back(Graph& graph, const std::vector<bool>& has_list) {
  const auto for_each_arc_back = [&](const auto& visit) {
    for (Index v = 0; v < graph.n(); ++v) {
      if (!has_list[v]) continue;
      for (const Index u : graph.neighbours(v)) {
        if (!has_list[u]) visit(graph.vertices[u], v);
      }
    }
  };
  for_each_arc_back([](Graph::Vertex& from, Index /*to*/) { ++from.degree; });
  for (Index v = 0; v < graph.n(); ++v) {
    if (has_list[v]) continue;
    graph.vertices[v].first = graph.arcs;
    graph.arcs += std::exchange(graph.vertices[v].degree, 0);
  }
  graph.adjacent.resize(graph.arcs);
  for_each_arc_back(
      [&](Graph::Vertex& from, Index to) { graph.adjacent[from.first + from.degree++] = to; });
}

void rename(Elimination& elimination, std::span<const Index> names) {
  for (Index& v : elimination.permutation) v = names[v];
}

}  // namespace

Domains::Domains(MovedParts moved, std::size_t domain_count, Index n, Workers& workers) {
  const Subset known(n, [&](const auto& add) {
    for (const MovedParts::Member& member : moved.members) add(member.point.vertex);
    for (const Index u : moved.neighbours) add(u);
  });
  Excerpt excerpt{{}, known.members()};
  Graph& graph = excerpt.graph;
  graph.total_weight = known.size();
  graph.vertices.assign(known.size(), {0, 0, 1});
  graph.adjacent = std::move(moved.neighbours);
  for (Index& u : graph.adjacent) u = known.number(u);
  std::vector<bool> is_own(known.size());
  for (auto& [point, part, degree] : moved.members) {
    point.vertex = known.number(point.vertex);
    is_own[point.vertex] = true;
    graph.vertices[point.vertex] = {std::exchange(graph.arcs, graph.arcs + degree), degree, 1};
  }
  add_arcs_back(graph, is_own);

  Mail<Point> points = moved.points_by_part(domain_count);
  moved.members = Array<MovedParts::Member>();
  std::vector<Range> ranges;
  for (int d = 0; d < points.size(); ++d) {
    if (points[d].empty()) continue;
    ranges.push_back(
        {static_cast<Index>(points.start[d]), static_cast<Index>(points.start[d + 1])});
  }
  points.items.reserve(graph.n());
  for (Index v = 0; v < graph.n(); ++v) {
    if (!is_own[v]) points.items.push_back({{}, v});
  }
  const Permutation order = resume_level_cuts(excerpt, std::move(points.items), ranges, workers);
  elimination = restricted(eliminate(graph, order, workers), is_own, workers);

  Array<Index> root_of(graph.n());
  std::vector<Index> roots;
  for (Index root = elimination.n() - 1; root >= 0; root = elimination.first[root] - 1) {
    for (Index j = elimination.first[root]; j <= root; ++j) {
      root_of[elimination.permutation[j]] = static_cast<Index>(roots.size());
    }
    roots.push_back(excerpt.names[elimination.permutation[root]]);
  }
  root_rows = sorted_mail<RootRow>(static_cast<int>(roots.size()), [&](const auto& send) {
                std::vector<Index> latest_row(roots.size(), none);
                for (Index v = 0; v < graph.n(); ++v) {
                  if (is_own[v]) continue;
                  for (const Index u : graph.neighbours(v)) {
                    const Index r = root_of[u];
                    if (std::exchange(latest_row[r], v) != v) send(r, {roots[r], excerpt.names[v]});
                  }
                }
              }).items;
  rename(elimination, excerpt.names);
}

Top::Top(const MovedParts& moved, std::size_t separator_count, std::span<const RootRow> root_rows,
         Index n, Workers& workers) {
  const Subset top(n, [&](const auto& add) {
    for (const MovedParts::Member& member : moved.members) add(member.point.vertex);
  });
  // The top's vertices are numbered in their order of elimination, and the roots after them.
  Array<Index> names;
  Array<Index> number(top.size());
  for (const Point& point : moved.points_by_part(separator_count).items) {
    number[top.number(point.vertex)] = static_cast<Index>(names.size());
    names.push_back(point.vertex);
  }
  const auto number_of = [&](Index v) { return number[top.number(v)]; };
  for (std::size_t k = 0; k < root_rows.size(); ++k) {
    if (k == 0 || root_rows[k].root != root_rows[k - 1].root) parents.push_back(root_rows[k]);
    RootRow& parent = parents.back();
    if (number_of(root_rows[k].row) < number_of(parent.row)) parent.row = root_rows[k].row;
  }
  const Index size = top.size() + static_cast<Index>(parents.size());
  const Mail<Index> edges = sorted_mail<Index>(size, [&](const auto& send) {
    auto next = moved.neighbours.begin();
    for (const auto& [point, part, degree] : moved.members) {
      for (const Index u : std::span(std::exchange(next, next + degree), degree)) {
        if (u > point.vertex && top.contains(u)) send(number_of(point.vertex), number_of(u));
      }
    }
    Index r = 0;
    for (const auto [root, row] : root_rows) {
      r += root == parents[r].root ? 0 : 1;
      send(top.size() + r, number_of(row));
    }
  });

  Permutation order = identity_permutation(size);
  std::ranges::rotate(order, order.begin() + top.size());
  std::vector<bool> is_top(top.size(), true);
  is_top.resize(size, false);
  const Graph graph = graph_of({edges.start, edges.items}, workers);
  elimination = restricted(eliminate(graph, order, workers), is_top, workers);
  rename(elimination, names);
  std::ranges::sort(parents, {}, &RootRow::root);
}

}  // namespace cholfact::mpi
