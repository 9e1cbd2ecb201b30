#include "analysis/ordering/dissection/landmarks.hpp"

#include "support/scramble.hpp"

namespace cholfact::dissection {
namespace {

/// A breadth-first search. The vertices that it leaves unreached are in another component, unless
/// it has come to the end of the levels.
struct Distances {
  Distances() = default;

  Distances(const Graph& graph, Index root) : levels(graph.n(), unreached) {
    Array<Index> queue(Count{graph.n()} + 1);
    queue[0] = root;
    levels[root] = 0;
    Index count = 1;
    Count within_levels = 0;
    for (Index k = 0; k < count && levels[queue[k]] < clipped; ++k) {
      graph.prefetch(std::span(queue).subspan(k, count - k));
      const Index v = queue[k];
      farthest = levels[v];
      const auto next = static_cast<Distance>(farthest + 2);
      Distance highest = 0;
      for (const Index u : graph.neighbours(v)) {
        const Distance level = levels[u];
        queue[count] = u;
        count += level == unreached ? 1 : 0;
        levels[u] = std::min(level, next);
        highest = std::max(highest, level);
        within_levels += level == farthest ? 1 : 0;
      }
      if (highest >= next) ++levels[v];
    }
    is_whole = count == graph.n() || farthest + 2 == clipped;
    is_thin = within_levels == 0;
  }

  Array<Distance> levels;
  Distance farthest = 0;
  bool is_whole = false;
  bool is_thin = false;
};

template <class IsCandidate>
Corners corners_among(const Graph& graph, Index first_vertex, const IsCandidate& is_candidate,
                      Workers& workers) {
  Corners all;
  std::mutex mutex;
  workers.for_each_piece({0, graph.n()}, 8 * items_per_task, [&](Range some) {
    Corners own;
    for (Index v = some.begin; v < some.end; ++v) {
      const auto degree = static_cast<std::uint64_t>(graph.vertices[v].degree) << 32;
      if (degree > own.best.back().key || !is_candidate(v)) continue;
      own.offer({degree | scramble(first_vertex + v) >> 32, first_vertex + v});
    }
    const std::lock_guard lock(mutex);
    all.merge(own);
  });
  return all;
}

}  // namespace

Corners corners_of(const Graph& graph, Index first_vertex, Workers& workers) {
  const auto any = [](Index /*v*/) { return true; };
  return corners_among(graph, first_vertex, any, workers);
}

LaterLandmarks::LaterLandmarks(const Graph& graph, Index first_vertex,
                               std::span<const Distance> levels, Distance farthest,
                               Workers& workers) {
  const auto lies_within = [&](double least, double most) {
    return [levels, least = least * farthest, most = most * farthest + 1](Index v) {
      return levels[v] >= least && levels[v] <= most;
    };
  };
  near = corners_among(graph, first_vertex, lies_within(0.3, 0.6), workers);
  far = corners_among(graph, first_vertex, lies_within(0.65, 1), workers);
}

std::optional<Located> locate_vertices(const Graph& graph, Workers& workers) {
  std::array<Distances, landmark_count> searches;
  searches[0] = {graph, corners_of(graph, 0, workers).best[0].vertex};
  const Distances& first = searches[0];
  if (!first.is_whole) return std::nullopt;
  const LaterLandmarks later(graph, 0, first.levels, first.farthest, workers);
  workers.for_each(landmark_count - 1, [&](Index k) {
    searches.at(k + 1) = {graph, later[k + 1]};
  });

  Array<Point> points(graph.n());
  workers.for_each_piece({0, graph.n()}, items_per_task, [&](Range some) {
    for (Index v = some.begin; v < some.end; ++v) {
      points[v].vertex = v;
      for (int k = 0; k < landmark_count; ++k) {
        points[v].levels[k] = std::min(searches[k].levels[v], clipped);
      }
    }
  });
  return Located{std::move(points), first.is_thin};
}

}  // namespace cholfact::dissection
