#pragma once

#include "support/view.hpp"

namespace cholfact {

/// A front that is not resident, or one rank's share of it, as right-looking blocked Cholesky sees
/// it. Step k takes a block of pivots, with the panel under it and the matrix to the right of that:
///
///     L11 = cholesky(F11),   L21 = F21 L11^-T,   F22 -= L21 L21^T.
///
/// An offloaded front does each operation when it is called. A cooperative one writes it into its
/// rank's schedule, with the messages that it needs.
class BlockedFront {
 public:
  /// Whether the next step waits for an update.
  enum class Urgency { next_panel, can_wait };

  [[nodiscard]] virtual Index step_count() const = 0;

  virtual void factor_diagonal(Index k) = 0;
  virtual void solve_panel(Index k) = 0;

  /// Subtracts the products of some steps from some later panels. Neither range is empty. The
  /// update matrix counts as the panel after the last.
  virtual void update(Range steps, Range panels, Urgency urgency) = 0;

 protected:
  ~BlockedFront() = default;
};

struct Pace {
  /// The steps whose products are subtracted together, which saves passes over the front.
  Index group = 1;
  /// Whether the panels of the next group are updated apart from the rest, and sooner. They can
  /// then be factored and sent while the rest is updated.
  bool looks_ahead = false;
};

/// Takes all of the steps. Each entry loses their products in their order.
///
/// See J. Choi and others, "Design and implementation of the ScaLAPACK LU, QR, and Cholesky
/// factorization routines", Scientific Programming 5 (1996).
void factor_in_blocks(BlockedFront& front, Pace pace = {});

}  // namespace cholfact
