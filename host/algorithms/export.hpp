#pragma once

#include "algorithms/analysed_pattern.hpp"
#include "factor/factor.hpp"
#include "support/processes.hpp"

// Copies of P and L for the caller. These are collective, and all but the leader get empty ones.
namespace cholfact {

/// The rows of A in the caller's order of elimination.
Permutation export_p(const Processes& processes, const AnalysedPattern& pattern);

/// Shows the process's part of L, or of another matrix with its pattern, as Factor::visit_panels
/// does. Only the leader may use several threads.
using ShowPanels = std::function<void(const VisitPanel&)>;

/// L in that order, in compressed columns with exactly `nnz_l` entries. The panels also hold the
/// zeros that pad supernodes, so the pattern is found again from A's: a column's rows are those of
/// its entries and of its children in the elimination tree.
///
/// J. W. H. Liu, "The role of elimination trees in sparse factorization", SIAM J. Matrix Anal.
/// Appl. 11 (1990).
TriangularMatrix export_l(const Processes& processes, const AnalysedPattern& pattern, Count nnz_l,
                          const ShowPanels& show);

}  // namespace cholfact
