#include "analysis/ordering/dissection/edge_cut.hpp"

#include <queue>

namespace cholfact::dissection {
namespace {

double cost_of_cut(double cut, const std::array<Index, 2>& weight) {
  const double total = weight[left] + weight[right];
  const double tilt = (weight[left] - weight[right]) / total;
  const double excess = std::max(weight[left], weight[right]) - largest_share * total;
  // No cut comes near this.
  constexpr double prohibitive = 1e12;
  return cut * (1 + 2 * tilt * tilt) + (excess > 0 ? prohibitive * (1 + excess / total) : 0);
}

class CutRefiner {
 public:
  CutRefiner(Level level, Bisection& bisection)
      : graph_(level.graph),
        strength_(level.strength),
        bisection_(bisection),
        gain_(graph_.n()),
        pass_moved_(graph_.n(), 0) {
    bisection.cut = 0;
    for (Index v = 0; v < graph_.n(); ++v) {
      std::array<float, 2> to_side{};
      for_each_arc(v, [&](Index u, float strength) { to_side[bisection.side[u]] += strength; });
      const float across = to_side[opposite(bisection.side[v])];
      gain_[v] = across - to_side[bisection.side[v]];
      bisection.cut += across / 2;
      if (across > 0) candidates_.push_back(v);
    }
  }

  void refine() {
    constexpr int most_passes = 4;
    const Index patience = std::clamp(graph_.n() / 100, 15, 300);
    for (int passes = 0; passes < most_passes && pass(patience); ++passes) {
    }
  }

 private:
  /// The latest comes first among equals, so that a pass digs on where it is.
  struct Entry {
    float gain;
    Index time;
    Index vertex;

    bool operator<(const Entry& other) const {
      return gain != other.gain ? gain < other.gain : time < other.time;
    }
  };

  using Queue = std::priority_queue<Entry>;

  template <class Visit>
  void for_each_arc(Index v, const Visit& visit) const {
    const Graph::Vertex vertex = graph_.vertices[v];
    for (Count p = vertex.first; p < vertex.first + vertex.degree; ++p) {
      visit(graph_.adjacent[p], strength_[p]);
    }
  }

  void push(Index v) { queues_[bisection_.side[v]].push({gain_[v], ++time_, v}); }

  /// The best vertex of a side that has not yet moved in this pass, if the other has room for it.
  Index best_of(Side side) {
    auto& queue = queues_[side];
    while (!queue.empty()) {
      const auto [gain, time, v] = queue.top();
      const bool is_free = pass_moved_[v] != passes_;
      if (is_free && gain == gain_[v]) {
        const Index after = bisection_.weight[opposite(side)] + graph_.weight(v);
        return after <= largest_share * graph_.total_weight ? v : none;
      }
      queue.pop();
      if (is_free && gain > gain_[v]) queue.push({gain_[v], time, v});
    }
    return none;
  }

  /// The move after which the cost is less.
  Index next_move() {
    const auto cost_after = [&](Index v) {
      std::array weight = bisection_.weight;
      weight[bisection_.side[v]] -= graph_.weight(v);
      weight[opposite(bisection_.side[v])] += graph_.weight(v);
      return cost_of_cut(bisection_.cut - gain_[v], weight);
    };
    const Index one = best_of(left);
    const Index other = best_of(right);
    return other == none || (one != none && cost_after(one) < cost_after(other)) ? one : other;
  }

  void flip(Index v) {
    const Side to = bisection_.side[v] = opposite(bisection_.side[v]);
    bisection_.weight[to] += graph_.weight(v);
    bisection_.weight[opposite(to)] -= graph_.weight(v);
    bisection_.cut -= gain_[v];
    gain_[v] = -gain_[v];
    for_each_arc(v, [&](Index u, float strength) {
      gain_[u] += bisection_.side[u] == to ? -2 * strength : 2 * strength;
    });
  }

  /// Goes on through losses for a while, and returns to the best state. Returns whether it gained.
  bool pass(Index patience) {
    ++passes_;
    std::array<std::vector<Entry>, 2> entries;
    for (const Index v : candidates_) entries[bisection_.side[v]].push_back({gain_[v], ++time_, v});
    for (const Side side : {left, right}) queues_[side] = Queue({}, std::move(entries[side]));
    const double at_start = bisection_.cost();
    double best = at_start;
    std::vector<Index> moves;
    Count kept = 0;
    for (Index v = next_move(); v != none && std::ssize(moves) - kept < patience; v = next_move()) {
      flip(v);
      pass_moved_[v] = passes_;
      moves.push_back(v);
      for (const Index u : graph_.neighbours(v)) {
        if (pass_moved_[u] != passes_ && bisection_.side[u] != bisection_.side[v]) push(u);
      }
      if (bisection_.cost() >= best) continue;
      best = bisection_.cost();
      kept = std::ssize(moves);
    }
    for (; std::ssize(moves) > kept; moves.pop_back()) flip(moves.back());
    for (const Index v : moves) {
      candidates_.push_back(v);
      for (const Index u : graph_.neighbours(v)) {
        if (bisection_.side[u] != bisection_.side[v]) candidates_.push_back(u);
      }
    }
    return best < 0.995 * at_start;
  }

  const Graph& graph_;
  std::span<const float> strength_;
  Bisection& bisection_;
  /// By how much each vertex's move would weaken the cut.
  Array<float> gain_;
  Array<std::uint8_t> pass_moved_;
  std::uint8_t passes_ = 0;
  /// The ends of the cut edges, and some that were.
  std::vector<Index> candidates_;
  /// By side. A vertex is pushed again when its gain rises, and a fall is found once it is on top.
  std::array<Queue, 2> queues_;
  Index time_ = 0;
};

}  // namespace

Array<float> strengths_for_cutting(const Graph& graph, Workers& workers) {
  const auto share_of = [&](Index v) {
    return static_cast<float>(graph.weight(v)) / static_cast<float>(graph.vertices[v].degree);
  };
  Array<float> strength(graph.adjacent.size());
  workers.for_each_piece({0, graph.n()}, items_per_task, [&](Range some) {
    for (Index v = some.begin; v < some.end; ++v) {
      std::ranges::transform(graph.neighbours(v), strength.begin() + graph.vertices[v].first,
                             [&](Index u) { return std::min(share_of(u), share_of(v)); });
    }
  });
  return strength;
}

double Bisection::cost() const {
  return cost_of_cut(cut, weight);
}

Bisection grow_bisection(Level level, Index seed) {
  const Index weight = level.graph.weight(seed);
  Bisection bisection{Array<Side>(level.graph.n(), right),
                      {weight, level.graph.total_weight - weight}};
  bisection.side[seed] = left;
  CutRefiner(level, bisection).refine();
  return bisection;
}

Bisection refine_bisection(Level level, const Bisection& coarse, std::span<const Index> holder) {
  Bisection fine{Array<Side>(holder.size()), coarse.weight};
  std::ranges::transform(holder, fine.side.begin(), [&](Index v) { return coarse.side[v]; });
  CutRefiner(level, fine).refine();
  return fine;
}

Separation cover_cut(const Graph& graph, Bisection bisection) {
  const auto cut_edges = [&](Index v) {
    return std::ranges::count_if(graph.neighbours(v), [&](Index u) {
      return bisection.side[u] == opposite(bisection.side[v]);
    });
  };
  std::vector<std::pair<double, Index>> ends;
  for (Index v = 0; v < graph.n(); ++v) {
    const auto edges = static_cast<double>(cut_edges(v));
    if (edges > 0) ends.emplace_back(graph.weight(v) / edges, v);
  }
  std::ranges::sort(ends);

  Separation separation{{}, {}, {bisection.weight[left], bisection.weight[right], 0}};
  for (const auto& [weight_per_edge, v] : ends) {
    if (cut_edges(v) == 0) continue;
    separation.weight[bisection.side[v]] -= graph.weight(v);
    separation.weight[between] += graph.weight(v);
    separation.separator.push_back(v);
    bisection.side[v] = between;
  }
  separation.side = std::move(bisection.side);
  return separation;
}

}  // namespace cholfact::dissection
