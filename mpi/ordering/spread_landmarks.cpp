#include "ordering/spread_landmarks.hpp"

#include "comm/relay.hpp"

namespace cholfact::mpi {
namespace {

using namespace dissection;

/// One process's part in the breadth-first searches from the landmarks.
class Searches {
 public:
  Searches(const Post& post, const SlicedGraph& graph)
      : graph_(graph),
        relay_(
            post, [&](int process) { return landmark_count * graph.ghosts.count_from(process); },
            [&](int process) { return landmark_count * graph.ghosts.count_on(process); }) {
    for (Search& search : searches_) {
      search.levels.assign(graph.ghosts.local_count(), unreached);
      search.queue.resize(Count{graph.ghosts.local_count()} + 1);
    }
  }

  [[nodiscard]] Array<Distance>& levels(int k) { return searches_.at(k).levels; }
  [[nodiscard]] Count reached(int k) const { return searches_.at(k).end; }

  void start(int k, Index root) {
    if (graph_.ghosts.own().contains(root)) reach({k, root}, 0);
  }

  /// Collective. Ends those that have been started, and returns the last level of any.
  Distance run() {
    Distance level = 0;
    for (; level < clipped; level += 2) {
      bool is_busy = false;
      for (int k = 0; k < landmark_count; ++k) is_busy |= advance(k, level);
      const auto arrived = relay_.pass_on(is_busy);
      if (!arrived) break;
      for (const Step step : *arrived) reach(step, static_cast<Distance>(level + 2));
    }
    for (Search& search : searches_) search.next = search.end;
    return static_cast<Distance>(level - 2);
  }

 private:
  struct Search {
    /// A ghost's is only a mark that its owner has been told.
    Array<Distance> levels;
    Array<Index> queue;
    Index next = 0;
    Index end = 0;
  };

  struct Step {
    int landmark;
    Index vertex;
  };

  void reach(Step step, Distance level) {
    Search& search = searches_.at(step.landmark);
    const Index v = graph_.ghosts.local(step.vertex);
    if (search.levels[v] != unreached) return;
    search.levels[v] = level;
    search.queue[search.end++] = v;
  }

  /// Returns whether the level has any vertices here.
  bool advance(int k, Distance level) {
    auto& [levels, queue, next, end] = searches_.at(k);
    const Index first_new = end;
    const auto beyond = static_cast<Distance>(level + 2);
    Index count = first_new;
    for (Index place = next; place < first_new; ++place) {
      graph_.own.prefetch(std::span(queue).subspan(place, first_new - place));
      for (const Index u : graph_.own.neighbours(queue[place])) {
        queue[count] = u;
        count += levels[u] == unreached ? 1 : 0;
        levels[u] = std::min(levels[u], beyond);
      }
    }
    for (Index place = first_new; place < count; ++place) {
      if (const Index u = queue[place]; u < graph_.own.n()) {
        queue[end++] = u;
      } else {
        relay_.send(graph_.slicing.owner(graph_.ghosts.global(u)), {k, graph_.ghosts.global(u)});
      }
    }
    return std::exchange(next, first_new) < first_new;
  }

  const SlicedGraph& graph_;
  Relay<Step> relay_;
  std::array<Search, landmark_count> searches_;
};

/// Adds one to the even level of each vertex that has a neighbour farther away.
Distance marked(Distance level, Distance highest_neighbour) {
  return level >= clipped ? level
                          : static_cast<Distance>(level + (highest_neighbour > level + 1 ? 1 : 0));
}

/// The first landmark's levels. Returns whether no edge joins two vertices at one distance.
bool mark_first(const Graph& own, Array<Distance>& levels) {
  bool is_thin = true;
  for (Index v = 0; v < own.n(); ++v) {
    Distance highest = 0;
    for (const Index u : own.neighbours(v)) {
      highest = std::max(highest, levels[u]);
      is_thin &= levels[u] != levels[v] || levels[v] >= clipped;
    }
    levels[v] = marked(levels[v], highest);
  }
  return is_thin;
}

void mark_all(const Graph& own, Array<Point>& points) {
  for (Index v = 0; v < own.n(); ++v) {
    std::array<Distance, landmark_count> highest{};
    for (const Index u : own.neighbours(v)) {
      for (int k = 0; k < landmark_count; ++k)
        highest[k] = std::max(highest[k], points[u].levels[k]);
    }
    for (int k = 0; k < landmark_count; ++k) {
      points[v].levels[k] = marked(points[v].levels[k], highest[k]);
    }
  }
}

}  // namespace

std::optional<Located> locate_vertices(const Post& post, const SlicedGraph& graph,
                                       Workers& workers) {
  const Graph& own = graph.own;
  const Index first_vertex = graph.ghosts.own().begin;
  std::optional<Searches> searches;
  Corners corners;
  post.together([&] {
    searches.emplace(post, graph);
    corners = corners_of(own, first_vertex, workers);
  });
  searches->start(0, post.merged(corners).best[0].vertex);
  const Distance farthest = searches->run();
  Count reached = searches->reached(0);
  post.add_up({&reached, 1});
  if (reached < graph.whole.n && farthest + 2 < clipped) return std::nullopt;

  Located located;
  graph.ghosts.fill(post, searches->levels(0));
  located.has_thin_levels = !post.processes().any(!mark_first(own, searches->levels(0)));
  LaterLandmarks later;
  post.together([&] { later = {own, first_vertex, searches->levels(0), farthest, workers}; });
  later = post.merged(later);
  for (int k = 1; k < landmark_count; ++k) searches->start(k, later[k]);
  searches->run();

  Array<Point>& points = located.points;
  post.together([&] {
    points.resize(graph.ghosts.local_count());
    for (int k = 0; k < landmark_count; ++k) {
      const Array<Distance>& levels = searches->levels(k);
      for (Index v = 0; v < own.n(); ++v)
        points[v].levels[k] = std::min<Distance>(levels[v] & ~1, clipped);
    }
    for (Index v = 0; v < own.n(); ++v) points[v].vertex = v;
  });
  graph.ghosts.fill(post, points);
  mark_all(own, points);
  points.resize(own.n());
  return located;
}

}  // namespace cholfact::mpi
