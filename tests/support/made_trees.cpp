#include "support/made_trees.hpp"

#include <algorithm>
#include <iterator>

#include "support/problems.hpp"

namespace cholfact::test {

MadeTree make_tree(std::vector<Supernode> fronts, unsigned seed) {
  Index n = 0;
  for (Supernode& front : fronts) {
    front.first_column = n;
    n += front.width;
  }

  Random random(seed);
  std::vector<std::vector<Index>> rows(fronts.size());
  Edges edges;
  for (Count f = std::ssize(fronts) - 1; f >= 0; --f) {
    const Supernode& front = fronts[f];
    for (Index j = 0; j < front.width; ++j) rows[f].push_back(front.first_column + j);
    if (front.parent != none) {
      std::sample(rows[front.parent].begin(), rows[front.parent].end(), std::back_inserter(rows[f]),
                  front.below, random);
    }
    // A full first column gives the front all of its rows.
    for (Index j = 0; j < front.width; ++j) {
      for (Index i = j + 1; i < front.height(); ++i) {
        if (j == 0 || random() % 4 == 0) edges.emplace_back(rows[f].at(i), rows[f][j]);
      }
    }
  }
  SymmetricMatrix a = matrix_with(n, edges, seed);
  Workers alone(1);
  AssemblyTree tree =
      build_assembly_tree(pattern_of(a), {identity_permutation(n), std::move(fronts)}, alone);
  return {std::move(a), std::move(tree)};
}

MadeTree make_tree_around(Index width, Index below) {
  const Index height = width + below;
  return make_tree({{0, 3, height, 3},
                    {0, 1, 1, 3},
                    {0, 5, (height + 1) / 2, 3},
                    {0, width, below, 4},
                    {0, below + 2, 0, none}},
                   width * 1000 + below);
}

MadeTree make_tree_with_crowds(Index root_width) {
  std::vector<Supernode> fronts;
  const auto add_crowd = [&](Index count, Index width, Index below, Index parent) {
    const Index self = static_cast<Index>(fronts.size()) + count;
    for (Index c = 0; c < count; ++c) {
      const Index rows = std::min(width + below, c == 31 ? 300 : 220) - c % 7;
      fronts.push_back({0, c < 20 ? 1 + c / 2 : 1, c % 10 == 0 ? 1 + c % 40 : rows, self});
    }
    fronts.push_back({0, width, below, parent});
  };
  add_crowd(178, 150, 70, 249);
  add_crowd(70, root_width, 0, none);
  return make_tree(std::move(fronts));
}

MadeTree make_hub_with_equal_terms(Index children, Index width) {
  std::vector<Supernode> fronts(children, {0, width, 1, children});
  fronts.push_back({0, 1, 0, none});
  MadeTree made = make_tree(std::move(fronts));
  SymmetricMatrix& a = made.a;
  for (Index j = 0; j < a.n; ++j) {
    for (Count p = a.column_start[j]; p < a.column_start[j + 1]; ++p) {
      a.values[p] = a.rows[p] == a.n - 1 && j % width == 0 ? -1 : 0;
    }
    diagonal_of(a, j) = j < a.n - 1 ? 3 : children;
  }
  return made;
}

MadeTree make_open_tree(Index width, Index below) {
  MadeTree made = make_tree({{0, 5, (width + below) / 2, 1},
                             {0, width, below, 3},
                             {0, 3, below / 2, 3},
                             {0, below + 2, 0, none}});
  AssemblyTree& tree = made.tree;
  tree.boundary = tree.fronts.back().width;
  tree.permutation.resize(tree.fronts.back().first_column);
  tree.fronts.pop_back();
  tree.fronts[1].parent = tree.fronts[2].parent = none;
  tree.forest = forest_of(tree.fronts);
  return made;
}

}  // namespace cholfact::test
