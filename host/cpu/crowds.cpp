#include "cpu/crowds.hpp"

namespace cholfact {

Crowds::Crowds(const AssemblyTree& tree) : tree_(tree) {
  for (Index f = 0; f < tree.front_count(); ++f) {
    if (!is_crowded(tree, f)) continue;
    const auto children = tree.forest.children(f);
    const Count words = divide_up(std::ssize(children), word_bits);
    std::vector<Word>& bits = bits_[f];
    bits.resize(words * divide_up(tree.fronts[f].height(), block_side));
    for (Count c = 0; c < std::ssize(children); ++c) {
      for (const Index position : tree.parent_positions_of(children[c])) {
        bits[position / block_side * words + c / word_bits] |= Word{1} << (c % word_bits);
      }
    }
  }
}

}  // namespace cholfact
