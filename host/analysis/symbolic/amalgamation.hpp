#pragma once

#include "analysis/symbolic/supernodes.hpp"

namespace cholfact {

/// Groups the columns into relaxed supernodes: a child joins its parent when the zeros that this
/// stores cost less than a front and an update matrix of its own.
SupernodePartition find_supernodes(const Elimination& elimination, const FrontCosts& costs,
                                   Workers& workers);

}  // namespace cholfact
