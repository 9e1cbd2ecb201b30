#pragma once

#include "ordering/domains.hpp"
#include "ordering/spread_ordering.hpp"

namespace cholfact::mpi {

/// The supernodes of all domains and of the top, as one tree on the leader. None lies in both.
class JoinedFronts {
 public:
  /// Both are collective.
  JoinedFronts(const Post& post, const Domains& domains, const Top& top, const FrontCosts& costs,
               Workers& workers);
  [[nodiscard]] Array<SpreadOrdering::Position> positions(const Post& post, Slicing slicing) const;

  std::vector<Supernode> fronts;

 private:
  /// A front of a domain. Its parent counts among its process's fronts.
  struct Sent {
    Supernode front;
    Index last_vertex = none;
  };

  void join(const Mail<Sent>& sent, const Top& top);

  SupernodePartition own_;
  // The others are the leader's.
  SupernodePartition top_;
  /// For each process and then the top, where the columns of its fronts start in L.
  Mail<Index> first_columns_;
};

}  // namespace cholfact::mpi
