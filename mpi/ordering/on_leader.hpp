#pragma once

#include "ordering/spread_ordering.hpp"

namespace cholfact::mpi {

/// Collective. Orders any pattern in any way: the leader gathers it and makes the outline of one
/// process, and the others share its searches.
SpreadOrdering order_on_leader(const Slice& slice, const OrderingContext& context);

/// Collective. Spreads the leader's outline. Its crowds are bundled first.
SpreadOrdering spread_outline(const Post& post, Slicing slicing, Pattern whole, Outline outline,
                              Workers& workers);

}  // namespace cholfact::mpi
