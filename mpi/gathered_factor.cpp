#include "gathered_factor.hpp"

#include "algorithms/exported_factor.hpp"
#include "comm/collectives.hpp"
#include "factor/elimination_order.hpp"

namespace cholfact::mpi {
namespace {

struct ValueOfL {
  RowAndColumn place;
  Scalar value;
};

/// Calls list(items) on each rank, and returns all that they add on rank 0.
template <class Item, class List>
std::vector<Item> collect(const Communicator& communicator, const List& list) {
  std::vector<Item> own;
  communicator.together([&] { list(own); });
  return gather<Item>(communicator, own);
}

void list_entries_of_a(const RankPart& part, std::vector<RowAndColumn>& entries) {
  const Subforest& subforest = part.subforest;
  for_each_entry_of_a(subforest.tree, [&](Index i, Index j) {
    entries.push_back({subforest.global(i), subforest.global(j)});
  });
  for (const Share& share : part.shares) {
    for (const Entry& entry : share.entries) {
      entries.push_back({share.rows[entry.row], share.columns[entry.column]});
    }
  }
}

void list_values_of_l(RankFactor& factor, std::vector<ValueOfL>& values) {
  const Subforest& subforest = factor.part().subforest;
  factor.subforest().lend([&](const HostFactor& own) {
    for (Index f = 0; f < subforest.tree.front_count(); ++f) {
      for_each_value_of_l(own, f, [&](Index i, Index j, Scalar value) {
        values.push_back({{subforest.global(i), subforest.global(j)}, value});
      });
    }
  });
  for (std::size_t s = 0; s < factor.part().shares.size(); ++s) {
    const auto& [share, layout, arena] = factor.front(s);
    for (Index j = 0; j < share.pivot_columns(); ++j) {
      for (Index i = layout.top[j]; i < layout.row_count(); ++i) {
        const Scalar value = arena[layout.origin(j) + i];
        if (value != 0) values.push_back({{share.rows[i], share.columns[j]}, value});
      }
    }
  }
}

}  // namespace

Permutation gather_permutation(const Communicator& communicator, const RankPart& part) {
  const auto pivots = collect<RowAndColumn>(communicator, [&](std::vector<RowAndColumn>& own) {
    for (Index j = 0; j < part.subforest.tree.n(); ++j) {
      own.push_back({part.subforest.rows_of_a[j], part.subforest.global_columns[j]});
    }
    for (const Share& share : part.shares) {
      for (Index j = 0; j < share.pivot_columns(); ++j) {
        if (share.grid.row_of(share.columns[j]) != share.place.row) continue;
        own.push_back({share.rows_of_a[j], share.columns[j]});
      }
    }
  });
  Permutation permutation;
  communicator.together([&] { permutation.resize(pivots.size()); });
  for (const auto [row, column] : pivots) permutation[column] = row;
  return permutation;
}

TriangularMatrix gather_factor(const Communicator& communicator, RankFactor& factor,
                               const Permutation& dictated, Count nnz_l) {
  const Permutation of_tree = gather_permutation(communicator, factor.part());
  auto entries = collect<RowAndColumn>(communicator,
                                       [&](auto& own) { list_entries_of_a(factor.part(), own); });
  const auto values =
      collect<ValueOfL>(communicator, [&](auto& own) { list_values_of_l(factor, own); });
  std::optional<TriangularMatrix> l;
  communicator.together([&] {
    const Permutation places = places_in(dictated, of_tree);
    for (auto& [row, column] : entries)
      std::tie(row, column) = std::pair(places[row], places[column]);
    l = blank_factor(static_cast<Index>(places.size()), std::move(entries),
                     places.empty() ? 0 : nnz_l);
    FactorFiller filler(*l);
    for (const auto& [place, value] : values) {
      filler.set(places[place.row], places[place.column], value);
    }
  });
  return std::move(*l);
}

}  // namespace cholfact::mpi
