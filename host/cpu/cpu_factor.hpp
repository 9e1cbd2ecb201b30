#pragma once

#include <optional>

#include "cpu/front.hpp"
#include "cpu/rates.hpp"
#include "cpu/substitution.hpp"
#include "factor/dense_device.hpp"
#include "factor/tree_factor.hpp"
#include "support/lazy.hpp"

namespace cholfact {

/// What a GPU does for a factor in host memory. Without `dense`, nothing.
struct Offloading {
  DenseDevice* dense = nullptr;
  /// The width of the panels of offloaded fronts.
  Index block_size = 0;
  /// The parts that the plan was made for, if any.
  SubtreeDevice* subtrees = nullptr;
};

/// A factor in host memory, made by the multifrontal method on threads. Going up the tree, each
/// front sums its entries of A and its children's update matrices, factors its pivot columns, and
/// leaves an update matrix for its parent: I. S. Duff and J. K. Reid, ACM TOMS 9 (1983).
///
/// It takes its memory once, and reuses it for each set of values. The bits do not depend on the
/// number of threads.
class CpuFactor final : public TreeFactor {
 public:
  /// The tree, the plan, the devices and any profile must outlive this object. Floats are for a
  /// positive definite matrix.
  CpuFactor(const AssemblyTree& tree, const CpuPlan& plan, Offloading offloading = {},
            Profile* profile = nullptr, const Kernels& kernels = best_kernels(),
            Storage storage = Storage::doubles);

  /// The result means nothing if the GPU has failed by then.
  Pivots factor(const Values& values, Meter& meter) override;

  void substitute(ConstVectors b, Vectors x) override {
    substitution_.solve(view_of(b), view_of(x));
  }
  void sweep(Direction direction, View y) override { substitution_.sweep(direction, y); }
  void copy_diagonal(Scalar* diagonal) override;
  void visit_panels(Workers& workers, const VisitPanel& visit) override {
    panels().visit(workers, visit);
  }
  void move_columns(Transit transit, Range columns, Scalar* packed) override {
    panels().move_columns(transit, columns, packed);
  }
  void adopt(const Values& values) override;
  [[nodiscard]] UpdateMatrix update_of(Index root) const override {
    return plan_.update_in(arena_.data(), root, tree().fronts[root], 0);
  }
  [[nodiscard]] BasicUpdateMatrix<float> single_update_of(Index root) const override {
    return plan_.update_in(panels().floats(), root, tree().fronts[root], 0);
  }

  [[nodiscard]] HostPanels panels() const {
    return {&tree(), &plan_.panels, arena_.data(), scales_.data()};
  }

  /// They are measured at the first call, which may be beside others.
  [[nodiscard]] Rates rates() const { return rates_.get(team_); }

 private:
  [[nodiscard]] bool is_single() const { return scales_.allocated(); }
  template <class Real>
  [[nodiscard]] BasicFrontContext<Real> context(const Values& values, int worker);
  void find_scales(const Values& values);
  /// Whether the GPU has failed or the caller has cancelled.
  [[nodiscard]] bool is_abandoned(const Meter& meter) const {
    return (offloading_.dense != nullptr && offloading_.dense->has_failed()) || meter.has_stopped();
  }

  template <class Real>
  void factor_subtrees(const Values& values, Meter& meter);
  template <class Real>
  void factor_top(const Values& values, Meter& meter);
  template <class Real>
  void share_tasks(Range tasks, double flops, const Values& values, Meter& meter);
  template <class Real>
  void receive_part(Index part, Values values, Meter& meter);

  const CpuPlan& plan_;
  Offloading offloading_;
  const Kernels& kernels_;
  Buffer arena_;
  /// For floats, as in HostPanels.
  Buffer scales_;
  Buffer signed_scratch_;
  const BlockTasks& blocks_;
  ThreadTeam team_;
  Progress progress_;
  PivotLog pivots_;
  Substitution substitution_;
  Profile* profile_;
  std::optional<FrontClocks> clocks_;
  Lazy<MeasuredRates> rates_;
};

}  // namespace cholfact
