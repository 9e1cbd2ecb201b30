#pragma once

#include "factor/dense_device.hpp"
#include "support/thread_team.hpp"

namespace cholfact {

struct Tile {
  Range rows;
  Range columns;
};

/// What one process stores of an assembled front: its blocks on a grid of ranks or, on a 1 x 1
/// grid, all of the front. Rows and columns are *local*: they count those that it has.
class FrontShare {
 public:
  /// The rows and columns of step k's diagonal block. Where the share has none, the empty range is
  /// at their place.
  [[nodiscard]] virtual Tile pivots_of(Index k) const = 0;
  [[nodiscard]] virtual Index step_count() const = 0;
  /// All of its rows and columns.
  [[nodiscard]] virtual Tile extent() const = 0;

  /// The columns must lie in one strip, and the rows must not start above that strip's diagonal.
  [[nodiscard]] virtual View view(Tile tile) const = 0;

  /// An update of a region is cut into tiles for the threads, which cover what lies on and below
  /// the diagonal. They do not depend on the threads, so neither do the bits. Some may be empty.
  [[nodiscard]] virtual Range tiles_of(Tile region) const = 0;
  [[nodiscard]] virtual Tile tile(Index number, Tile region) const = 0;

 protected:
  ~FrontShare() = default;
};

/// Rows of a finished panel, which go by the local rows or columns that they match.
struct PanelOperand {
  ConstView view;
  Index first = 0;

  [[nodiscard]] ConstView at(Range range) const {
    return view.row_block({range.begin - first, range.end - first});
  }
};

/// How the ranks of a grid pass each step's panel to one another.
class PanelExchange {
 public:
  /// A step subtracts `for_rows` times the transpose of `for_columns` from the rest of the share.
  struct Operands {
    PanelOperand for_rows;
    PanelOperand for_columns;
  };

  /// Sends the step's diagonal block, which this rank has factored, down its grid column.
  virtual void send_diagonal(Index k) = 0;
  [[nodiscard]] virtual bool has_diagonal(Index k) = 0;
  [[nodiscard]] virtual ConstView await_diagonal(Index k) = 0;

  /// Sends this rank's rows of the panel, which it has solved, to those that need them.
  virtual void send_panel(Index k) = 0;
  /// The result stays valid until `end_step`.
  [[nodiscard]] virtual Operands await_panel(Index k) = 0;
  virtual void end_step(Index k) = 0;

  /// The region's part in its first strip, from that part's diagonal down: one call for a GPU.
  [[nodiscard]] virtual Tile first_strip(Tile region) const = 0;

  /// MPI moves long messages only during its calls, so the calling thread makes this one often.
  virtual void poll() = 0;

  /// A factorization that is cancelled still goes through its messages, but skips its updates.
  [[nodiscard]] virtual bool is_cancelled() const = 0;

 protected:
  ~PanelExchange() = default;
};

/// Factors a front that the host has assembled, by right-looking blocked Cholesky. Step k takes a
/// block of pivots, with the panel under it and the trailing matrix to the right of that:
///
///     L11 = cholesky(F11),   L21 = F21 L11^-T,   F22 -= L21 L21^T.
///
/// Each operation is offered to the device, and the threads do what it declines. Neither a bad
/// pivot nor a failure of the device stops anything, so that no rank waits in vain: the caller
/// judges the diagonal afterwards. Nothing is allocated.
///
/// On a grid, the owners of the next panel *look ahead*: they update, factor and send it before the
/// rest of their share, so that it travels while all ranks compute. A front without an exchange is
/// whole, and has no one to wait for. Its device does a step's last two operations in one call.
///
/// See J. Choi and others, "Design and implementation of the ScaLAPACK LU, QR, and Cholesky
/// factorization routines", Scientific Programming 5 (1996).
class BlockedCholesky {
 public:
  /// All must outlive this object. The device and the exchange may be null.
  BlockedCholesky(const FrontShare& share, const ThreadTeam& team, DenseDevice* device,
                  PanelExchange* exchange = nullptr)
      : share_(share), team_(team), device_(device), exchange_(exchange) {}

  /// Takes all of the steps.
  void factor();

  /// For a whole front: does the rest of a step whose diagonal block is factored. The trailing
  /// matrix is kept or overwritten.
  void eliminate(Index k, dense::Output output);

 private:
  [[nodiscard]] Tile trailing(Index k) const;
  [[nodiscard]] bool owns_panel(Index k) const;
  /// The device, unless the front is whole and it has declined the fused call already.
  [[nodiscard]] DenseDevice* unfused_device() const {
    return exchange_ != nullptr ? device_ : nullptr;
  }

  void factor_diagonal(Index k);
  /// Returns whether the device has done both the solve and the update.
  bool fuse(Index k, dense::Output output);
  void solve_panel(Index k);
  void begin_update(Index k, dense::Output output);
  void update_looking_ahead(Index next);
  void update(Tile region);
  void update_on_threads(Tile region, Range tiles);

  const FrontShare& share_;
  const ThreadTeam& team_;
  DenseDevice* device_;
  PanelExchange* exchange_;
  /// Those of the current step.
  PanelExchange::Operands operands_;
  dense::Output output_ = dense::Output::keep;
};

}  // namespace cholfact
