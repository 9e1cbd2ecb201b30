#pragma once

#include "factor/host_panels.hpp"

namespace cholfact {

/// Selected inversion: finds the entries of A^-1 in the places of the factor's, from the roots
/// down. That takes twice the flops of the factorization. The tree has no boundary, and the parts
/// lie in host memory. The bits do not depend on the threads.
///
/// L. Lin et al., "SelInv: an algorithm for selected inversion of a sparse symmetric matrix", ACM
/// TOMS 37 (2011).
void invert(const HostPanels& factor, const InverseParts& parts, int threads);

}  // namespace cholfact
