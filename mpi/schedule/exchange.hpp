#pragma once

#include "schedule/builder.hpp"

// Exchanges in which any rank may send to any other: routes, and the extend-add. They go in rounds
// of one parcel for each peer, so a few rounds are under way at once, and the wire stays small.
namespace cholfact::mpi {

/// One use of a route.
struct Move {
  const Route& route;
  /// Whether it goes from the route's ends back to its starts.
  bool goes_back = false;
  Space from = Space::vectors;
  Space to = Space::vectors;
  Index columns = 1;
  Arrival arrival = Arrival::replaces;
};

/// `first` is done before anything arrives. Sums are formed in a fixed order.
void schedule_move(ScheduleBuilder& builder, const Move& move, Operations first = {});

/// Fills a share with its entries of A and its children's updates, and sends other ranks their part
/// of the updates held here.
void schedule_assembly(ScheduleBuilder& builder, const RankPart& part, Index share);

}  // namespace cholfact::mpi
