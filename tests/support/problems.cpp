#include "support/problems.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/symbolic/amalgamation.hpp"
#include "generators.hpp"

namespace cholfact::test {
namespace {

Edges operator+(Edges a, const Edges& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Edges shuffled(Index n, Edges edges) {
  const Permutation label = random_permutation(n, 7);
  for (auto& [i, j] : edges) std::tie(i, j) = std::pair(label[i], label[j]);
  return edges;
}

}  // namespace

SymmetricMatrix matrix_with(Index n, const Edges& edges, unsigned seed) {
  std::vector<std::vector<Index>> columns(n);
  for (const auto& [i, j] : edges) columns[std::min(i, j)].push_back(std::max(i, j));

  Random random(seed);
  std::uniform_real_distribution<Scalar> uniform(-1, 1);
  std::vector<Scalar> row_sums(n);
  SymmetricMatrix a;
  a.n = n;
  for (Index j = 0; j < n; ++j) {
    std::vector<Index>& rows = columns[j];
    rows.push_back(j);
    std::sort(rows.begin(), rows.end());
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    for (const Index i : rows) {
      a.rows.push_back(i);
      a.values.push_back(uniform(random));
      row_sums[j] += std::abs(a.values.back());
      if (i != j) row_sums[i] += std::abs(a.values.back());
    }
    a.column_start.push_back(std::ssize(a.rows));
  }
  for (Index j = 0; j < n; ++j) diagonal_of(a, j) = row_sums[j] + 0.01;
  return a;
}

Edges random_edges(Index n, Count count, unsigned seed) {
  Random random(seed);
  std::uniform_int_distribution<Index> row(0, n - 1);
  Edges edges(count);
  for (auto& edge : edges) edge = {row(random), row(random)};
  return edges;
}

Edges chain_edges(Index n) {
  Edges edges;
  for (Index i = 1; i < n; ++i) edges.emplace_back(i, i - 1);
  return edges;
}

Edges arrow_edges(Index n, Index hub) {
  Edges edges;
  for (Index i = 0; i < n; ++i) edges.emplace_back(i, hub);
  return edges;
}

Edges dense_edges(Index begin, Index end) {
  Edges edges;
  for (Index j = begin; j < end; ++j) {
    for (Index i = j + 1; i < end; ++i) edges.emplace_back(i, j);
  }
  return edges;
}

DenseMatrix random_vectors(Index n, Index columns, unsigned seed) {
  Random random(seed);
  std::uniform_real_distribution<Scalar> uniform(-1, 1);
  DenseMatrix x{n, columns, std::vector<Scalar>(Count{n} * columns)};
  for (Scalar& value : x.values) value = uniform(random);
  return x;
}

Permutation random_permutation(Index n, unsigned seed) {
  Permutation permutation = identity_permutation(n);
  std::shuffle(permutation.begin(), permutation.end(), Random(seed));
  return permutation;
}

const std::vector<Problem>& small_problems() {
  static const std::vector<Problem> problems{
      {"empty", matrix_with(0, {})},
      {"one", matrix_with(1, {})},
      {"diagonal", matrix_with(70, {})},
      {"dense", matrix_with(301, dense_edges(0, 301))},
      {"chain", matrix_with(400, chain_edges(400))},
      {"arrow with the hub first", matrix_with(150, arrow_edges(150, 0))},
      {"arrow with the hub last", matrix_with(300, arrow_edges(300, 299))},
      {"disconnected",
       matrix_with(300, shuffled(300, random_edges(150, 400, 1) + dense_edges(150, 230) +
                                          dense_edges(240, 243)))},
      {"random and very sparse", matrix_with(400, random_edges(400, 300, 2), 2)},
      {"random", matrix_with(500, random_edges(500, 1500, 3), 3)},
      {"random and nearly dense", matrix_with(450, random_edges(450, 9000, 4), 4)},
      {"grid", matrices::generate("laplace2d:23")},
      {"solid", matrices::generate("solid:3,2,3")},
  };
  return problems;
}

SymmetricMatrix renumbered(const SymmetricMatrix& a, const Permutation& permutation) {
  const Permutation position = inverse(permutation);
  Edges edges;
  const Pattern pattern = pattern_of(a);
  for (Index j = 0; j < a.n; ++j) {
    for (const Index i : pattern.column(j)) {
      if (i != j) edges.emplace_back(position[i], position[j]);
    }
  }
  return matrix_with(a.n, edges);
}

ChosenOrdering ordering_of(const SymmetricMatrix& a, Ordering ordering, int threads,
                           OrderingEffort effort) {
  const Options options{
      .threads = threads, .ordering = ordering, .permutation = {}, .ordering_effort = effort};
  AnalysisRun run(options);
  return choose_ordering(pattern_of(a), options, run);
}

AssemblyTree tree_of(const SymmetricMatrix& a, Ordering ordering, int threads) {
  Workers workers(threads);
  return build_assembly_tree(
      pattern_of(a),
      find_supernodes(ordering_of(a, ordering, threads).elimination, cpu_costs, workers), workers);
}

}  // namespace cholfact::test
