#include "ordering/sliced_graph.hpp"

#include <map>

#include "analysis/graph/compression.hpp"
#include "analysis/ordering/core.hpp"
#include "analysis/ordering/skeleton.hpp"
#include "support/scramble.hpp"

namespace cholfact::mpi {
namespace {

struct Arc {
  Index from;
  Index to;
};

bool has_twins(const Post& post, const SlicedGraph& graph) {
  const Graph& own = graph.own;
  Array<RowHash> hashes;
  post.together([&] {
    hashes.reserve(graph.ghosts.local_count());
    for (Index v = 0; v < own.n(); ++v) {
      RowHash sum = scramble(graph.ghosts.global(v));
      for (const Index u : own.neighbours(v)) sum += scramble(graph.ghosts.global(u));
      hashes.push_back(sum);
    }
  });
  graph.ghosts.fill(post, hashes);
  bool has_any = false;
  for (Index v = 0; v < own.n(); ++v) {
    for (const Index u : own.neighbours(v)) has_any |= hashes[u] == hashes[v];
  }
  return post.processes().any(has_any);
}

/// The leader gets the lists of the samples and of their neighbours.
bool may_have_skeleton(const Post& post, const SlicedGraph& graph) {
  const Ghosts& ghosts = graph.ghosts;
  std::vector<Index> wanted;
  post.together([&] {
    std::vector<bool> is_sample(ghosts.local_count());
    for (const Index v : Skeleton::samples(graph.whole.n)) {
      const Index local = ghosts.local(v);
      if (local < ghosts.local_count() && ghosts.global(local) == v) is_sample[local] = true;
    }
    for (Index v = 0; v < graph.own.n(); ++v) {
      const auto sampled = [&](Index u) { return is_sample[u]; };
      if (sampled(v) || std::ranges::any_of(graph.own.neighbours(v), sampled)) wanted.push_back(v);
    }
  });
  const Mail<Arc> arcs = post.exchange<Arc>([&](const auto& send) {
    for (const Index v : wanted) {
      for (const Index u : graph.own.neighbours(v)) send(0, {ghosts.global(v), ghosts.global(u)});
    }
  });
  bool is_likely = false;
  post.on_leader([&] {
    std::map<Index, std::vector<Index>> lists;
    for (const auto [from, to] : arcs.items) lists[from].push_back(to);
    is_likely = Skeleton::is_likely(graph.whole.n, [&](Index v) { return std::span(lists[v]); });
  });
  return post.processes().any(is_likely);
}

}  // namespace

SlicedGraph::SlicedGraph(const Post& post, const Slice& slice) : slicing(slice.slicing) {
  const Range rows = slice.columns;
  const Mail<Arc> from_earlier = post.exchange<Arc>([&](const auto& send) {
    slice.for_each_entry([&](Entry entry) {
      if (entry.row >= rows.end) send(slicing.owner(entry.row), {entry.row, entry.column});
    });
  });
  const auto for_each_arc = [&](const auto& visit) {
    for (const auto [from, to] : from_earlier.items) visit(own.vertices[from - rows.begin], to);
    slice.for_each_entry([&](Entry entry) {
      if (entry.row == entry.column) return;
      visit(own.vertices[entry.column - rows.begin], entry.row);
      if (entry.row < rows.end) visit(own.vertices[entry.row - rows.begin], entry.column);
    });
  };
  post.together([&] {
    own.vertices.assign(rows.size(), {0, 0, 1});
    own.total_weight = rows.size();
    for_each_arc([](Graph::Vertex& from, Index /*to*/) { ++from.degree; });
    for (Graph::Vertex& vertex : own.vertices) {
      vertex.first = std::exchange(own.arcs, own.arcs + vertex.degree);
      vertex.degree = 0;
    }
    own.adjacent.resize(own.arcs);
    for_each_arc(
        [&](Graph::Vertex& from, Index to) { own.adjacent[from.first + from.degree++] = to; });
  });
  ghosts = Ghosts(post, slicing, own.adjacent);
  for (Index& u : own.adjacent) u = ghosts.local(u);
  whole = {slicing.n, own.arcs};
  post.add_up({&whole.arcs, 1});
}

bool SlicedGraph::is_plain_mesh(const Post& post, Workers& workers) const {
  Index largest = 0;
  post.together([&] { largest = largest_degree(own, workers); });
  post.keep_largest({&largest, 1});
  if (largest > std::min(most_ordinary_degree(whole), most_sparse_degree(whole))) return false;
  Count doubtful = count_doubtful(own, largest);
  post.add_up({&doubtful, 1});
  return !may_have_core(doubtful, whole.n) && !has_twins(post, *this) &&
         !may_have_skeleton(post, *this);
}

}  // namespace cholfact::mpi
