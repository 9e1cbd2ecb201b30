#include "analysis/ordering/dissection/minimum_degree.hpp"

#include <bit>
#include <limits>

namespace cholfact::dissection {
namespace {

constexpr float eliminated = std::numeric_limits<float>::max();

/// A bound on the fill that eliminating a vertex makes: its neighbours form a clique, of which a
/// part is one already. This orders better than the degree itself.
float score(Index degree, Index in_clique) {
  const auto all = static_cast<float>(degree);
  const auto joined = static_cast<float>(in_clique);
  return (all - joined) * (all + joined - 1);
}

template <class Visit>
void for_each_bit(std::uint64_t word, Index first, const Visit& visit) {
  for (; word != 0; word &= word - 1) visit(first + std::countr_zero(word));
}

}  // namespace

void LeafOrderer::load(const Graph& graph, std::span<const Index> leaf) {
  number_.resize(graph.n(), none);
  size_ = static_cast<Index>(leaf.size());
  vertices_.assign(leaf.begin(), leaf.end());
  for (Index v = 0; v < size_; ++v) number_[leaf[v]] = v;
  for (const Index v : leaf) {
    for (const Index u : graph.neighbours(v)) {
      if (number_[u] != none) continue;
      number_[u] = static_cast<Index>(vertices_.size());
      vertices_.push_back(u);
    }
  }
  weight_.clear();
  for (const Index v : vertices_) weight_.push_back(graph.weight(v));

  words_ = divide_up(static_cast<Index>(vertices_.size()), word_bits);
  bits_.assign(Count{size_} * words_, 0);
  reach_.assign(size_, 0);
  score_.resize(size_);
  for (Index v = 0; v < size_; ++v) {
    const auto join = [&](std::uint32_t u) {
      row(v)[u / word_bits] |= Word{1} << (u % word_bits);
      reach_[v] += weight_[u];
    };
    join(v);
    for (const Index u : graph.neighbours(leaf[v])) join(number_[u]);
    score_[v] = score(reach_[v] - weight_[v], 0);
  }
  for (const Index v : vertices_) number_[v] = none;
}

void LeafOrderer::eliminate(Index pivot) {
  const Word pivot_bit = Word{1} << (pivot % word_bits);
  Word* const clique = row(pivot);
  clique[pivot / word_bits] &= ~pivot_bit;
  const Index clique_weight = reach_[pivot] - weight_[pivot];
  score_[pivot] = eliminated;
  for (Index first = 0; first < size_; first += word_bits) {
    for_each_bit(clique[first / word_bits], first, [&](Index v) {
      if (v >= size_) return;
      Word* const own = row(v);
      own[pivot / word_bits] &= ~pivot_bit;
      Index reach = reach_[v] - weight_[pivot];
      for (Index w = 0; w < words_; ++w) {
        for_each_bit(clique[w] & ~own[w], w * word_bits, [&](Index u) { reach += weight_[u]; });
        own[w] |= clique[w];
      }
      reach_[v] = reach;
      score_[v] = score(reach - weight_[v], clique_weight - weight_[v]);
    });
  }
}

void LeafOrderer::order(const Graph& graph, std::span<Index> leaf) {
  load(graph, leaf);
  for (Index& next : leaf) {
    const auto pivot =
        static_cast<Index>(std::min_element(score_.begin(), score_.end()) - score_.begin());
    next = vertices_[pivot];
    eliminate(pivot);
  }
}

}  // namespace cholfact::dissection
