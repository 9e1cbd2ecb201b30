#include "analysis/ordering/dissection/vertex_cut.hpp"

#include <limits>

namespace cholfact::dissection {
namespace {

/// A maximum preflow, by push and relabel. Each vertex is an entrance and an exit, with a passage
/// between them that carries at most its weight. An exit leads to its neighbours' entrances without
/// limit. Few of those arcs carry flow, so each entrance only lists the ones that do.
///
/// Labels are lower bounds on the distance to the sinks' exits. Flow waits only at exits: an
/// entrance passes it on at once, forwards or back to where some came from.
class Preflow {
 public:
  Preflow(const Graph& graph, std::span<const Index> sources, std::span<const Index> sinks)
      : graph_(graph),
        sinks_(sinks),
        nodes_(graph.n()),
        entrance_(graph.n()),
        exit_(graph.n()),
        active_(sources.begin(), sources.end()) {
    for (const Index v : sources) nodes_[v] = {graph.weight(v), graph.weight(v), none, true};
  }

  Array<Side> cut() && {
    std::vector<Index> round;
    for (measure_labels(); !active_.empty(); measure_labels()) {
      for (Count steps = 0; !active_.empty() && 2 * steps < graph_.n();
           steps += std::ssize(round)) {
        round.swap(active_);
        active_.clear();
        for (const Index v : round) push(v);
      }
    }
    Array<Side> side(graph_.n());
    for (Index v = 0; v < graph_.n(); ++v) {
      side[v] = entrance_[v] != far ? right : exit_[v] != far ? between : left;
    }
    return side;
  }

 private:
  /// The label of what cannot reach a sink.
  static constexpr Index far = std::numeric_limits<Index>::max() - 1;

  struct Node {
    Index passing = 0;
    Index waiting = 0;
    Index first_inflow = none;
    bool is_source = false;
  };

  struct Inflow {
    Index from;
    Index amount;
    Index next;
  };

  [[nodiscard]] Index room_in(Index v) const { return graph_.weight(v) - nodes_[v].passing; }

  /// The arcs that carry flow, as a graph of where they go.
  [[nodiscard]] Graph outflows() const {
    const auto for_each_inflow = [&](const auto& visit) {
      for (Index v = 0; v < graph_.n(); ++v) {
        for (Index f = nodes_[v].first_inflow; f != none; f = inflows_[f].next) {
          visit(inflows_[f].from, v);
        }
      }
    };
    Graph flows{Array<Graph::Vertex>(graph_.n(), {0, 0, 0}), {}};
    for_each_inflow([&](Index from, Index /*to*/) { ++flows.vertices[from].degree; });
    for (Graph::Vertex& vertex : flows.vertices) vertex.first = flows.arcs += vertex.degree;
    flows.adjacent.resize(flows.arcs);
    for_each_inflow(
        [&](Index from, Index to) { flows.adjacent[--flows.vertices[from].first] = to; });
    return flows;
  }

  /// Makes the labels exact, by a search back from the sinks along the arcs that have room.
  void measure_labels() {
    std::fill(entrance_.begin(), entrance_.end(), far);
    std::fill(exit_.begin(), exit_.end(), far);
    Array<Index> queue(graph_.n());
    Index queued = 0;
    const auto reach_exit = [&](Index v, Index label) {
      if (exit_[v] != far) return;
      exit_[v] = label;
      queue[queued++] = v;
    };
    const auto reach_entrance = [&](Index v, Index label) {
      if (entrance_[v] != far || nodes_[v].is_source) return;
      entrance_[v] = label;
      for (const Index u : graph_.neighbours(v)) reach_exit(u, label + 1);
      if (nodes_[v].passing > 0) reach_exit(v, label + 1);
    };
    const Graph flows = outflows();
    for (const Index v : sinks_) reach_exit(v, 0);
    for (Index k = 0; k < queued; ++k) {
      graph_.prefetch(std::span(queue).subspan(k, queued - k));
      const Index v = queue[k];
      if (room_in(v) > 0) reach_entrance(v, exit_[v] + 1);
      for (const Index u : flows.neighbours(v)) reach_entrance(u, exit_[v] + 1);
    }
  }

  /// Sends what waits at v's exit to the entrance nearest to the sinks, which may be its own. What
  /// is left or comes back takes another turn, or flow that is cut off could go to and fro for
  /// long.
  void push(Index v) {
    if (exit_[v] == 0 || exit_[v] == far) return;
    Node& node = nodes_[v];
    Index nearest = v;
    Index label = node.passing > 0 ? entrance_[v] : far;
    for (const Index u : graph_.neighbours(v)) {
      nearest = entrance_[u] < label ? u : nearest;
      label = std::min(label, entrance_[u]);
    }
    exit_[v] = one_beyond(label);
    if (exit_[v] == far) return;

    const Index amount = nearest == v ? std::min(node.waiting, node.passing) : node.waiting;
    if (nearest == v) {
      node.passing -= amount;
    } else {
      inflows_.push_back({v, amount, nodes_[nearest].first_inflow});
      nodes_[nearest].first_inflow = static_cast<Index>(inflows_.size()) - 1;
    }
    node.waiting -= amount;
    if (node.waiting > 0) active_.push_back(v);
    pass_on(nearest, amount);
  }

  /// Sends what has come to v's entrance to the exits nearest to the sinks, and relabels it.
  void pass_on(Index v, Index amount) {
    Node& node = nodes_[v];
    while (true) {
      Index label = room_in(v) > 0 ? exit_[v] : far + 1;
      Index* back = nullptr;
      for (Index* link = &node.first_inflow; *link != none; link = &inflows_[*link].next) {
        if (exit_[inflows_[*link].from] >= label) continue;
        label = exit_[inflows_[*link].from];
        back = link;
      }
      entrance_[v] = one_beyond(label);
      if (amount == 0) return;

      const Index to = back == nullptr ? v : inflows_[*back].from;
      const Index sent = std::min(amount, back == nullptr ? room_in(v) : inflows_[*back].amount);
      if (back == nullptr) {
        node.passing += sent;
      } else {
        inflows_[*back].amount -= sent;
        if (inflows_[*back].amount == 0) *back = inflows_[*back].next;
      }
      if (nodes_[to].waiting == 0) active_.push_back(to);
      nodes_[to].waiting += sent;
      amount -= sent;
    }
  }

  /// No path is longer than two steps for each vertex.
  [[nodiscard]] Index one_beyond(Index label) const {
    return label >= far || label / 2 >= graph_.n() ? far : label + 1;
  }

  const Graph& graph_;
  std::span<const Index> sinks_;
  Array<Node> nodes_;
  Array<Index> entrance_;
  Array<Index> exit_;
  std::vector<Inflow> inflows_;
  /// The vertices at whose exits flow waits.
  std::vector<Index> active_;
};

}  // namespace

Array<Side> lightest_cut(const Graph& graph, std::span<const Index> sources,
                         std::span<const Index> sinks) {
  return Preflow(graph, sources, sinks).cut();
}

}  // namespace cholfact::dissection
