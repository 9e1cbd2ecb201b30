#pragma once

#include "cholfact/matrix.hpp"

// Changes of a pattern in one region, which lies around the row `centre` and has at least this
// share of the rows. At least that share of the entries come or move, if there is room. The results
// are positive definite, with other values than `a`.
namespace cholfact::matrices {

/// Joins rows there to others that are two steps away, as contact does.
SymmetricMatrix with_contact(const SymmetricMatrix& a, Index centre, double share);

/// Gives the rows there each other's numbers at random, and a tenth of them new ones at the end, as
/// remeshing does. The numbers that become free keep only their diagonal.
SymmetricMatrix remeshed(const SymmetricMatrix& a, Index centre, double share);

}  // namespace cholfact::matrices
