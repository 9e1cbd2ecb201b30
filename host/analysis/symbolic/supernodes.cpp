#include "analysis/symbolic/supernodes.hpp"

#include <algorithm>

namespace cholfact {

double panel_cost(const Supernode& front, const FrontCosts& costs) {
  const double k = front.width;
  const double m = front.below;
  return k * (k * k / 3 + k * m + m * m) + costs.per_panel_entry * k * (k / 2 + m);
}

double overhead(const Supernode& front, const FrontCosts& costs) {
  return costs.per_front + costs.per_update_entry * static_cast<double>(front.update_size()) / 2;
}

double Supernode::flops() const {
  const double k = width;
  const double m = below;
  return k * m * m + k * (k + 1) * m + k * (k + 1) * (2 * k + 1) / 6;
}

double Supernode::cost() const {
  return panel_cost(*this, cpu_costs) + overhead(*this, cpu_costs);
}

double total_flops(std::span<const Supernode> supernodes) {
  double flops = 0;
  for (const Supernode& supernode : supernodes) flops += supernode.flops();
  return flops;
}

std::vector<Index> parents_of(const std::vector<Supernode>& supernodes) {
  std::vector<Index> parent;
  parent.reserve(supernodes.size());
  for (const Supernode& supernode : supernodes) parent.push_back(supernode.parent);
  return parent;
}

Forest forest_of(const std::vector<Supernode>& supernodes) {
  return Forest(parents_of(supernodes));
}

std::vector<Index> depths_of(const std::vector<Supernode>& supernodes) {
  std::vector<Index> depth(supernodes.size());
  for (Count s = std::ssize(supernodes) - 1; s >= 0; --s) {
    if (supernodes[s].parent != none) depth[s] = depth[supernodes[s].parent] + 1;
  }
  return depth;
}

Index level_count(const std::vector<Index>& depths) {
  return depths.empty() ? 0 : 1 + *std::max_element(depths.begin(), depths.end());
}

std::vector<double> subtree_costs(const std::vector<Supernode>& supernodes) {
  std::vector<double> cost(supernodes.size());
  for (Index s = 0; s < std::ssize(supernodes); ++s) {
    cost[s] += supernodes[s].cost();
    if (supernodes[s].parent != none) cost[supernodes[s].parent] += cost[s];
  }
  return cost;
}

}  // namespace cholfact
