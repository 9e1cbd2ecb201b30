#pragma once

#include <functional>
#include <vector>

#include "fronts/local_front.hpp"
#include "fronts/panel_rows.hpp"
#include "gpu/accelerator.hpp"

namespace cholfact::mpi {

/// The arithmetic of a rank's share of a front, on the GPU where that takes it and otherwise on the
/// threads.
///
/// With U-caching the whole share is flagged. It crosses the link once each way: each panel as it
/// is finished, and the update matrix at the end. Between those, only the panels of each step go
/// up.
class ShareArithmetic {
 public:
  /// `gpu` may be null. `poll` is called on this thread between the pieces of an update. `flags`
  /// is empty, with room for one to a strip, so that nothing is allocated here.
  ShareArithmetic(const LocalFront& front, Accelerator* gpu, ThreadPool& pool,
                  std::vector<Accelerator::Flag>& flags, std::function<void()> poll);

  [[nodiscard]] bool offloads() const { return gpu_ != nullptr; }

  /// Factors a diagonal block and copies it. Returns its first bad pivot, or `none`.
  Index factor(Tile block, View copy_to);

  /// Solves these columns, in the rows that `copy_to` has, and copies them.
  void solve(ConstView diagonal, Range columns, const PanelRows& copy_to);

  /// Sets the factors of the updates, which must not change until `end_step`. `columns` are the
  /// panel's own, if this rank has it.
  void begin_step(Range columns, const PanelRows& for_rows, const PanelRows& for_columns);
  void end_step();

  /// The tiles that reach into the region.
  [[nodiscard]] Range tiles_of(Tile region) const;

  /// Subtracts the step's product from the region.
  void update(Tile region);
  /// The same for the part in these tiles, on the threads.
  void update(Tile region, Range tiles);

  /// For a factorization that is cancelled, and only goes through its messages.
  void skip_updates() { skips_updates_ = true; }

  /// Leaves all of the share in host memory.
  void finish();

 private:
  [[nodiscard]] View strip(Index s) const;
  /// What a tile and the region have in common, without the rows above the diagonal.
  [[nodiscard]] Tile clip(Tile tile, Tile region) const;

  const LocalFront& front_;
  const ShareLayout& layout_;
  Accelerator* gpu_;
  ThreadPool& pool_;
  std::vector<Accelerator::Flag>& strip_flags_;
  std::function<void()> poll_;
  bool skips_updates_ = false;
  Range step_columns_;
  PanelRows for_rows_{nullptr, 0, 0, 0};
  PanelRows for_columns_{nullptr, 0, 0, 0};
  std::array<Accelerator::Flag, 2> panel_flags_;
};

}  // namespace cholfact::mpi
