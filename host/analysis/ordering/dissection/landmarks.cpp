#include "analysis/ordering/dissection/landmarks.hpp"

#include <limits>

#include "support/scramble.hpp"

namespace cholfact::dissection {
namespace {

using Distance = std::int16_t;

/// It is even, so nothing is cut there.
constexpr Distance clipped = std::numeric_limits<Distance>::max() - 3;
constexpr Distance unreached = clipped + 2;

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

/// Corners have the least degree. Chance decides among equals.
using Merit = std::pair<std::uint64_t, Index>;
constexpr Merit no_merit{std::numeric_limits<std::uint64_t>::max(), 0};

/// The best few vertices among those for which is_candidate holds.
template <std::size_t Size, class IsCandidate>
std::array<Merit, Size> corners_among(const Graph& graph, const IsCandidate& is_candidate,
                                      Workers& workers) {
  std::array<Merit, Size> best;
  best.fill(no_merit);
  const auto offer = [](std::array<Merit, Size>& merits, Merit merit) {
    for (Merit& kept : merits) {
      if (merit < kept) std::swap(merit, kept);
    }
  };
  std::mutex mutex;
  const std::array<Merit, Size> none_yet = best;
  workers.for_each_piece({0, graph.n()}, 8 * items_per_task, [&](Range some) {
    std::array<Merit, Size> own = none_yet;
    for (Index v = some.begin; v < some.end; ++v) {
      const auto degree = static_cast<std::uint64_t>(graph.vertices[v].degree) << 32;
      if (degree > own.back().first || !is_candidate(v)) continue;
      offer(own, {degree | scramble(v) >> 32, v});
    }
    const std::lock_guard lock(mutex);
    for (const Merit& merit : own) offer(best, merit);
  });
  return best;
}

}  // namespace

// In a box, three corners lie at a third of the way from the first, and with it give every
// diagonal.
std::optional<Located> locate_vertices(const Graph& graph, Workers& workers) {
  std::array<Distances, landmark_count> searches;
  searches[0] = {graph, corners_among<1>(
                            graph, [](Index) { return true; }, workers)[0]
                            .second};
  const Distances& first = searches[0];
  if (!first.is_whole) return std::nullopt;
  const auto lies_within = [&](double least, double most) {
    return [&first, least = least * first.farthest, most = most * first.farthest + 1](Index v) {
      return first.levels[v] >= least && first.levels[v] <= most;
    };
  };
  const auto near = corners_among<3>(graph, lies_within(0.3, 0.6), workers);
  const auto far = corners_among<landmark_count - 4>(graph, lies_within(0.65, 1), workers);
  workers.for_each(landmark_count - 1, [&](Index k) {
    searches.at(k + 1) = {graph, (k < 3 ? near.at(k) : far.at(k - 3)).second};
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
