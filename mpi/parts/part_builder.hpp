#pragma once

#include "input/callers_rows.hpp"
#include "parts/shares.hpp"
#include "parts/territories.hpp"

namespace cholfact::mpi {

/// Asks the rank that holds some values or rows of vectors to send them.
struct Request {
  static auto members(auto& self) { return std::tie(self.route, self.holder, self.transfer); }

  /// Among the routes of a part.
  int route = 0;
  int holder = 0;
  Transfer transfer;
};

/// Makes one rank's part from the entries and the pivots that are its own. Those have the global
/// rows and columns of L.
class PartBuilder {
 public:
  /// The fronts are those of its subtrees, with global columns and with their parents among
  /// themselves. The layout must outlive this object.
  PartBuilder(int rank, const InputLayout& layout, std::span<const Supernode> fronts,
              std::span<Entry> entries, std::span<const Pivot> pivots, Workers& workers);

  [[nodiscard]] Report report(std::span<const Territory> territories) const;
  void add_shares(Allotment allotment);

  /// Hands over what it asks of others for its routes, and takes what they ask of it.
  std::vector<Request> requests() { return std::exchange(requests_, {}); }
  void grant(Request request);

  [[nodiscard]] RankPart part() && { return std::move(part_); }

 private:
  void route_values(std::span<Entry> entries);
  void build_subforest(std::span<const Supernode> fronts, std::span<const Entry> entries,
                       Workers& workers);
  void add_entries(Share& share) const;
  void route_vectors();
  void route_halo(std::span<const Index> rows_of_a);
  void ask_for(Route RankPart::*route, RouteBuilder builder);

  int rank_;
  const InputLayout& layout_;
  RankPart part_;
  /// The columns of its subtrees.
  Subset own_;
  /// Those of cooperative fronts. The entries are sorted by column.
  Array<Entry> shared_entries_;
  std::vector<Pivot> shared_pivots_;
  /// For each place in its vector, the pivot whose diagonal entry is there. Otherwise the row is
  /// `none`.
  Array<Pivot> pivots_;
  std::vector<Request> requests_;
};

}  // namespace cholfact::mpi
