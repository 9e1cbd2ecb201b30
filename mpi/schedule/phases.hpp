#pragma once

#include <array>
#include <functional>

#include "layout/rank_layout.hpp"
#include "schedule/panel_steps.hpp"

namespace cholfact::mpi {

/// The parts of a factorization and of a solve, between which a rank turns to its own subtrees.
enum class Phase : std::uint8_t {
  /// From the callers' values to the ranks' own.
  values,
  /// All cooperative fronts. The wire then starts with RankLayout's diagonal of L, and that of A.
  fronts,
  /// From the callers' rows of b, or of P b, to the ranks' vectors, which are otherwise zero.
  vectors_in,
  ordered_in,
  forward,
  backward,
  vectors_out,
  ordered_out,
};

inline constexpr std::array solve_phases{Phase::vectors_in, Phase::ordered_in,  Phase::forward,
                                         Phase::backward,   Phase::vectors_out, Phase::ordered_out};

/// For each share. Only Phase::fronts needs it.
using ArithmeticOf = std::function<Arithmetic(Index)>;

/// One rank's part of an analysis, and where its numbers will lie.
struct RankPlan {
  RankPlan(const RankPart& its_part, int its_rank, MessageSizes message_sizes,
           bool has_signs = false, Storage its_storage = Storage::doubles)
      : part(its_part),
        rank(its_rank),
        sizes(message_sizes),
        is_signed(has_signs),
        storage(its_storage),
        layout(its_part) {}

  /// `columns` counts the vectors of a solve.
  [[nodiscard]] Schedule schedule(Phase phase, Index columns = 1,
                                  const ArithmeticOf& arithmetic_of = {}) const;
  /// Those of that schedule, for one vector. The tasks grow with the bytes sent, so for a factor
  /// that fits no machine there may be no room for them either.
  [[nodiscard]] ScheduleTotals totals(Phase phase, const ArithmeticOf& arithmetic_of = {}) const;

  /// Of Space::guides.
  [[nodiscard]] Count guides_size() const {
    return is_signed ? rule_size + part.vector_rows : is_single() ? 2 * part.vector_rows : 0;
  }
  [[nodiscard]] bool is_single() const { return storage == Storage::floats; }
  /// In scalars.
  [[nodiscard]] Count arena_size() const { return in_scalars(storage, layout.arena_size); }

  const RankPart& part;
  int rank;
  MessageSizes sizes;
  bool is_signed;
  Storage storage;
  RankLayout layout;
};

}  // namespace cholfact::mpi
