#include "factor/elimination_order.hpp"

#include "support/checks.hpp"

namespace cholfact {
namespace {

enum class Move { gather, scatter };

/// Gathering makes to[k] = from[map[k]], and scattering undoes that. They may be the same vectors.
void permute(Move move, const Permutation& map, ConstView from, View to, int threads) {
  // Starting a thread takes as long as moving this many values.
  constexpr Count values_per_thread = 1 << 16;
  const Count worth = divide_up(Count{from.rows} * from.columns, values_per_thread);
  Workers workers(static_cast<int>(std::min<Count>({threads, from.columns, worth})));
  PerWorker<std::vector<Scalar>> copies(workers);
  workers.for_each(from.columns, [&](Index j) {
    std::vector<Scalar>& column = copies.own();
    column.assign(from.column(j), from.column(j) + from.rows);
    for (Index k = 0; k < from.rows; ++k) {
      move == Move::gather ? to(k, j) = column[map[k]] : to(map[k], j) = column[k];
    }
  });
}

}  // namespace

Permutation dictated_order(const Options& options, Index n) {
  return options.ordering == Ordering::natural ? identity_permutation(n) : options.permutation;
}

Permutation places_in(const Permutation& order, const Permutation& of_tree) {
  if (order.empty()) return identity_permutation(static_cast<Index>(of_tree.size()));
  const Permutation place_of_row = inverse(order);
  Permutation places = of_tree;
  for (Index& place : places) place = place_of_row[place];
  return places;
}

void solve_in_part(System system, ConstView b, View x, const Permutation& dictated,
                   const Permutation& of_tree, const SweepInPlace& sweep, int threads) {
  check_right_hand_sides(b);
  const Permutation& order = dictated.empty() ? of_tree : dictated;
  if (system == System::p) return permute(Move::gather, order, b, x, threads);
  if (system == System::p_transposed) return permute(Move::scatter, order, b, x, threads);

  if (system == System::l) {
    permute(Move::scatter, order, b, x, threads);
    sweep(Direction::forward, x);
    if (!dictated.empty()) permute(Move::scatter, places_in(dictated, of_tree), x, x, threads);
  } else {
    if (!dictated.empty()) {
      permute(Move::gather, places_in(dictated, of_tree), b, x, threads);
    } else if (x.data != b.data) {
      copy(b, x);
    }
    sweep(Direction::backward, x);
    permute(Move::gather, order, x, x, threads);
  }
  check_solutions(x);
}

}  // namespace cholfact
