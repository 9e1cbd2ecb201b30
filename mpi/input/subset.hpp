#pragma once

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "support/array.hpp"
#include "support/view.hpp"

namespace cholfact::mpi {

/// Some of the indices below n, numbered from 0 in their order. At a quarter of a byte for each of
/// the n, every rank can afford one.
class Subset {
 public:
  Subset() = default;

  /// Calls list(add), which calls add(index) for each member, perhaps many times.
  template <class List>
  Subset(Index n, const List& list) : words_(n / word_bits + 1) {
    list([words = words_.data()](Index i) { words[word_of(i)].bits |= bit_of(i); });
    for (Word& word : words_) word.before = std::exchange(size_, size_ + std::popcount(word.bits));
  }

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] bool contains(Index i) const { return (words_[word_of(i)].bits & bit_of(i)) != 0; }

  /// How many members lie below i, which may be n.
  [[nodiscard]] Index number(Index i) const {
    const Word& word = words_[word_of(i)];
    return word.before + std::popcount(word.bits & (bit_of(i) - 1));
  }

  template <class List = Array<Index>>
  [[nodiscard]] List members() const {
    List all;
    all.reserve(size_);
    for (Index w = 0; w < std::ssize(words_); ++w) {
      for (std::uint32_t bits = words_[w].bits; bits != 0; bits &= bits - 1) {
        all.push_back(w * word_bits + std::countr_zero(bits));
      }
    }
    return all;
  }

 private:
  struct Word {
    std::uint32_t bits = 0;
    Index before = 0;
  };

  static constexpr Index word_bits = 32;
  static std::uint32_t word_of(std::uint32_t i) { return i / word_bits; }
  static std::uint32_t bit_of(std::uint32_t i) { return 1U << i % word_bits; }

  std::vector<Word> words_;
  Index size_ = 0;
};

}  // namespace cholfact::mpi
