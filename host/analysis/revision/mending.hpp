#pragma once

#include "analysis/revision/domains.hpp"

namespace cholfact {

/// A vertex's *home* is the front of the top or the root of the domain in which it is eliminated.
/// The top's separators hold if the homes of any two neighbours lie on one path to the root.
///
/// This finds such homes for the vertices that have `none`. From the root down, each separator is
/// continued through them by a lightest cut, which goes round a region that has become denser.
void mend_separators(const Graph& graph, const Domains& domains, std::span<Index> homes,
                     Workers& workers);

}  // namespace cholfact
