#pragma once

#include "analysis/symbolic/supernodes.hpp"

namespace cholfact {

/// Groups the columns into relaxed supernodes: a child joins its parent when the zeros that this
/// stores cost less than a front and an update matrix of its own.
///
/// C. Ashcraft and R. Grimes, "The influence of relaxed supernode partitions on the multifrontal
/// method", ACM TOMS 15 (1989).
SupernodePartition find_supernodes(const Elimination& elimination, const FrontCosts& costs,
                                   Workers& workers);

}  // namespace cholfact
