#pragma once

#include "factor/panel_copy.hpp"
#include "factor/residuals.hpp"
#include "factor/tree_factor.hpp"
#include "gpu/connection.hpp"
#include "gpu/resident_plan.hpp"
#include "support/buffer.hpp"

namespace cholfact {

/// A *resident* factor: it is assembled, factored and solved on the GPU, and stays there. Its calls
/// take turns with those of its siblings.
class GpuFactor final : public TreeFactor {
 public:
  /// Sends the GPU the tree's tables and takes an arena, or throws Declined. The tree and the
  /// connection must outlive this object. The form is that of an accel_tree.
  GpuFactor(const AssemblyTree& tree, Connection& connection, int form = ACCEL_UNSIGNED);
  ~GpuFactor() override;

  /// Another factor of the same tree, which shares the tables and takes only an arena. It throws
  /// Declined if there is no room for that.
  [[nodiscard]] std::unique_ptr<GpuFactor> sibling() const;

  /// The profile must outlive this object, and the connection must be a profiled one.
  void report_to(Profile& profile) { profile_ = &profile; }

  [[nodiscard]] bool takes_gpu_memory() const override { return true; }

  /// Whether values in GPU memory lie on this factor's device.
  [[nodiscard]] bool reaches(const Values& values) const;

  /// The result means nothing if the connection has failed by then.
  Pivots factor(const Values& values, Meter& meter) override;

  /// These two throw Declined if the GPU will not solve. b and y are then unchanged. y may lie in
  /// GPU memory too.
  void substitute(ConstVectors b, Vectors x) override;
  void sweep(Direction direction, View y) override;

  void copy_diagonal(Scalar* diagonal) override;
  void visit_panels(Workers& workers, const VisitPanel& visit) override;
  void move_columns(Transit transit, Range columns, Scalar* packed) override;
  void adopt(const Values& values) override;
  [[nodiscard]] UpdateMatrix update_of(Index root) const override;
  [[nodiscard]] BasicUpdateMatrix<float> single_update_of(Index root) const override;

  /// Returns false if the GPU declines. The parts have no `panels`.
  [[nodiscard]] bool invert(const InverseParts& parts) const;

  /// Whether it finds any guides itself, and has the next two.
  [[nodiscard]] bool has_rows() const {
    return form_ == ACCEL_SIGNED_WITH_ROWS || form_ == ACCEL_SINGLE_WITH_ROWS;
  }
  /// On the GPU, for whichever values it has factored last. Null if there is no room. They must not
  /// outlive the connection.
  [[nodiscard]] std::unique_ptr<Residuals> make_residuals(Index columns) const;
  [[nodiscard]] Buffer fetch_values() const;

  /// The arena in GPU memory, which from now on stays where it is. It throws Declined if libaccel
  /// will not say.
  [[nodiscard]] Scalar* fix_arena();
  /// Where a root's update matrix lies in that.
  [[nodiscard]] Columns<void> update_on_gpu(Scalar* arena, Index root) const;
  /// From now on those are not brought to the host, and `update_of` must not be called.
  void leave_updates_on_gpu() {
    root_updates_ = {};
    fetches_roots_ = false;
  }

  [[nodiscard]] PanelCopy fetch();

  [[nodiscard]] double flops() const { return flops_; }

  /// The host memory of the plan and of the roots' update matrices.
  [[nodiscard]] Count bytes() const {
    return layout_->bytes() +
           (fetches_roots_ ? in_scalars(storage_, layout_->roots_size) * scalar_bytes : 0);
  }

 private:
  class DeviceResiduals;

  /// Without a plan yet.
  GpuFactor(const AssemblyTree& tree, Connection& connection,
            std::shared_ptr<const ResidentPlan> layout, int form);

  [[nodiscard]] auto take_turn() const { return connection_.take_turn(profile_); }

  template <class Real>
  [[nodiscard]] BasicUpdateMatrix<Real> fetched_update(Index root) const;

  /// For a single factor, on its turn. They stay as they are until it is factored again.
  std::span<const Scalar> scales();
  /// Divides those out of packed columns.
  void unscale(Range columns, Scalar* packed) const;

  Connection& connection_;
  std::shared_ptr<const ResidentPlan> layout_;
  int form_;
  Storage storage_;
  double flops_;
  AccelPlan plan_;
  Buffer root_updates_;
  /// Empty until they are needed.
  std::vector<Scalar> scales_;
  bool fetches_roots_ = true;
  Profile* profile_ = nullptr;
};

}  // namespace cholfact
