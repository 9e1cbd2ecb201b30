#pragma once

#include <optional>

#include "analysis/analysis.hpp"

namespace cholfact {

/// Analyses a valid pattern that differs from an earlier one in a few rows. It keeps the separators
/// that still hold, and the subtrees that have not changed. Nothing if too much has, or if the
/// factor would be much dearer than a fresh ordering's was.
///
/// If the earlier tree's sources are indices in its own pattern, `earlier_start` may be that
/// pattern's `column_start`. The kept subtrees' maps are then copied, which is much faster.
std::optional<Analysis> revise_analysis(const SymmetricMatrix& a, const Analysis& earlier,
                                        const FrontCosts& costs, AnalysisRun& run,
                                        std::span<const Count> earlier_start = {});

}  // namespace cholfact
