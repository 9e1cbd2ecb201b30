#pragma once

#include <map>
#include <vector>

#include "analysis/symbolic/assembly_tree.hpp"
#include "factor/front_layout.hpp"

namespace cholfact {

/// The extend-add maps of a crowded front's children, turned round: for each sliver of the front,
/// the children that have rows in it. Nothing then searches the whole crowd.
class Crowd {
 public:
  /// A child, and the first of its rows in the sliver.
  struct Term {
    Index child;
    Index row;
  };

  Crowd(const AssemblyTree& tree, Index f);

  [[nodiscard]] Index sliver_count() const { return static_cast<Index>(starts_.size() / 2); }

  /// Threads share a sliver's terms in parts, which follow from the pattern alone.
  [[nodiscard]] Index part_count(Index s) const;
  [[nodiscard]] std::span<const Term> part(Index s, Index number) const;

  /// The terms of the children that are not folded.
  [[nodiscard]] std::span<const Term> unfolded(Index s) const {
    return {terms_.data() + starts_[2 * Count{s} + 1], terms_.data() + starts_[2 * Count{s} + 2]};
  }

  [[nodiscard]] Count bytes() const { return bytes_of(starts_, terms_); }

 private:
  [[nodiscard]] std::span<const Term> terms(Index s) const {
    return {terms_.data() + starts_[2 * Count{s}], terms_.data() + starts_[2 * Count{s} + 2]};
  }

  /// For each sliver, where its folded terms start and where its others do. Then the end.
  std::vector<Count> starts_;
  Array<Term> terms_;
};

/// Those of a tree, by their fronts.
struct Crowds : std::map<Index, Crowd> {
  explicit Crowds(const AssemblyTree& tree);

  [[nodiscard]] Count bytes() const;

  /// The most rows in one of those fronts, with their padding.
  Index tallest = 0;
};

}  // namespace cholfact
