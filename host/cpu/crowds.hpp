#pragma once

#include <bit>
#include <cstdint>
#include <map>
#include <vector>

#include "analysis/symbolic/assembly_tree.hpp"
#include "factor/front_layout.hpp"

// How the CPU deals with crowded fronts.
namespace cholfact {

inline bool is_crowded(const AssemblyTree& tree, Index f) {
  return f != none && tree.forest.children(f).size() >= least_crowd;
}

/// A narrow leaf of a crowded front is *folded* into it: the leaf forms only its panel, and the
/// parent takes the products from there. The crowd's updates would take many times L's memory.
inline bool is_folded(const AssemblyTree& tree, Index f) {
  const Supernode& front = tree.fronts[f];
  return front.width <= sliver && tree.forest.children(f).empty() && is_crowded(tree, front.parent);
}

/// A crowded front sums this many children apart, and then adds that sum. One long sum would round
/// each small term against a large total. The next sum starts from what that addition has lost, as
/// in Kahan's summation, so the error does not grow with the crowd.
constexpr Index children_per_sum = 64;

/// Finds the children of a crowded front that reach a block, without looking at the others. For
/// each row of blocks it holds a bit for each child.
class Crowds {
 public:
  /// The tree must outlive this object.
  explicit Crowds(const AssemblyTree& tree);

  /// Calls visit(child) in their order, for at least those with rows in both ranges of positions.
  /// Neither range is longer than a block.
  template <class Visit>
  void for_each_child(Index f, Range rows, Range columns, const Visit& visit) const {
    const auto children = tree_.forest.children(f);
    const Count words = divide_up(std::ssize(children), word_bits);
    const Word* const bits = bits_.at(f).data();
    const auto reaching = [&](Range some, Count w) {
      const Index last = std::min(some.end, tree_.fronts[f].height()) - 1;
      return bits[some.begin / block_side * words + w] | bits[last / block_side * words + w];
    };
    for (Count w = 0; w < words; ++w) {
      for (Word both = reaching(rows, w) & reaching(columns, w); both != 0; both &= both - 1) {
        visit(children[w * word_bits + std::countr_zero(both)]);
      }
    }
  }

 private:
  using Word = std::uint64_t;
  static constexpr Count word_bits = 64;

  const AssemblyTree& tree_;
  std::map<Index, std::vector<Word>> bits_;
};

}  // namespace cholfact
