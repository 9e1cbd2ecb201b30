#include "analysis/ordering/dissection/refinement.hpp"

#include <limits>

namespace cholfact::dissection {
namespace {

Index weight_if(bool condition, const Graph& graph, Index v) {
  return graph.weight(v) & -static_cast<Index>(condition);
}

}  // namespace

void GainQueue::reset(float usual_weight) {
  buckets_per_gain_ = 4 / usual_weight;
  heads_.fill(none);
  entries_.clear();
  top_ = 0;
}

void GainQueue::push(Index vertex, Index gain) {
  // A move gains at most its own weight, but may lose that of many neighbours.
  constexpr float no_gain = buckets - 16;
  const auto bucket = static_cast<int>(
      std::clamp<float>(no_gain + static_cast<float>(gain) * buckets_per_gain_, 0, buckets - 1));
  entries_.push_back({vertex, heads_[bucket]});
  heads_[bucket] = static_cast<Index>(entries_.size()) - 1;
  top_ = std::max(top_, bucket);
}

Index GainQueue::pop() {
  while (top_ > 0 && heads_[top_] == none) --top_;
  if (heads_[top_] == none) return none;
  const Entry entry = entries_[heads_[top_]];
  heads_[top_] = entry.next;
  return entry.vertex;
}

/// Takes v into the separator. Its neighbours there no longer have to pay for that.
void Refiner::pull(const Graph& graph, Side* side, Index v) {
  const Side from = side[v];
  side[v] = between;
  changes_.push_back({v, from});
  Index gain = graph.weight(v);
  Index count = 0;
  for (const Index u : graph.neighbours(v)) {
    gain -= weight_if(side[u] == from, graph, u);
    relieved_[count] = u;
    count += side[u] == between ? 1 : 0;
  }
  for (const Index u : std::span(relieved_).first(count))
    queue_.push(u, gain_[u] += graph.weight(v));
  queue_.push(v, gain_[v] = gain);
}

void Refiner::move(const Graph& graph, Side* side, Weights& weight, Index v, Side to) {
  const Side from = opposite(to);
  side[v] = to;
  changes_.push_back({v, between});
  weight[to] += graph.weight(v);
  weight[between] -= gain_[v];
  weight[from] -= graph.weight(v) - gain_[v];
  Index count = 0;
  for (const Index u : graph.neighbours(v)) {
    pulled_[count] = u;
    count += side[u] == from ? 1 : 0;
  }
  for (const Index u : std::span(pulled_).first(count)) pull(graph, side, u);
}

bool Refiner::pass(const Graph& graph, Separation& separation, Side to, Index patience,
                   double tolerance) {
  const Side from = opposite(to);
  Side* const side = separation.side.data();
  for (Array<Index>* scratch : {&gain_, &pulled_, &relieved_}) {
    if (std::ssize(*scratch) < graph.n()) *scratch = Array<Index>(graph.n());
  }
  changes_.clear();
  queue_.reset(static_cast<float>(graph.total_weight) / static_cast<float>(graph.n()));
  for (const Index v : separation.separator) {
    Index gain = graph.weight(v);
    for (const Index u : graph.neighbours(v)) gain -= weight_if(side[u] == from, graph, u);
    queue_.push(v, gain_[v] = gain);
  }

  constexpr Index least_patience = 10;
  const double at_start = separation.cost();
  double best = at_start;
  Weights weight = separation.weight;
  std::size_t kept = 0;
  for (Index idle = 0, v = queue_.pop(); idle < patience && v != none; v = queue_.pop()) {
    if (side[v] != between) continue;
    if (weight[to] + graph.weight(v) > largest_share * graph.total_weight) break;
    move(graph, side, weight, v, to);
    if (const double cost = cost_of(weight); cost < best) {
      best = cost;
      separation.weight = weight;
      kept = changes_.size();
      idle = 0;
    } else if (++idle > least_patience && cost > tolerance * best) {
      break;
    }
  }

  for (; changes_.size() > kept; changes_.pop_back()) {
    side[changes_.back().vertex] = changes_.back().from;
  }
  for (const Change change : changes_) {
    if (change.from == from) separation.separator.push_back(change.vertex);
  }
  std::erase_if(separation.separator, [&](Index v) { return side[v] != between; });
  return best < 0.999 * at_start;
}

void Refiner::refine(const Graph& graph, Separation& separation) {
  constexpr int most_passes = 4;
  Side to = separation.weight[left] < separation.weight[right] ? left : right;
  for (int passes = 0; passes < most_passes; ++passes, to = opposite(to)) {
    const auto patience =
        static_cast<Index>(std::min<Count>(3 * std::ssize(separation.separator), 300));
    if (!pass(graph, separation, to, patience, 1.2) && passes > 0) break;
  }
}

Separation Refiner::grow(const Graph& graph, Index seed) {
  const Index weight = graph.weight(seed);
  Separation separation{
      Array<Side>(graph.n(), right), {seed}, {0, graph.total_weight - weight, weight}};
  separation.side[seed] = between;
  pass(graph, separation, left, graph.n(), std::numeric_limits<double>::infinity());
  refine(graph, separation);
  return separation;
}

}  // namespace cholfact::dissection
