#pragma once

#include "api/fallback_factor.hpp"
#include "gpu/gpu_complement.hpp"

namespace cholfact {

/// One process's factor of a tree with a kept front. The fronts below that leave -A21 A11^-1 A12 as
/// an update matrix, and their two sweeps condense and expand.
class SchurFactor final : public Factor {
 public:
  /// `interior` is the factor of the tree without_kept_front. Both must outlive this object.
  SchurFactor(const AssemblyTree& whole, FallbackFactor& interior);

  [[nodiscard]] bool takes_gpu_memory() const override {
    return on_gpu_ && interior_.takes_gpu_memory();
  }
  Pivots factor(const Values& values, Meter& meter) override;
  /// For System::condense and System::expand.
  void solve(System system, ConstVectors b, Vectors x) override;
  /// It is 0 in the kept rows.
  void copy_diagonal(Scalar* diagonal) override;
  void visit_panels(Workers& workers, const VisitPanel& visit) override {
    interior_.visit_panels(workers, visit);
  }
  void move_panels(Transit transit, PanelStore* store) override {
    interior_.move_panels(transit, store);
  }
  void adopt(const Values& values) override { interior_.adopt(values); }

  void copy_complement(Vectors s) const;

 private:
  void form_on_host(View s) const;

  const AssemblyTree& whole_;
  FallbackFactor& interior_;
  /// The front that leaves the update matrix, or `none`.
  Index root_ = none;
  std::vector<KeptEntry> entries_;
  /// Unless the GPU forms the complement: the entries' values, and the shift.
  std::vector<Scalar> values_;
  Scalar shift_ = 0;
  /// In the order of elimination.
  Array<Scalar> guides_;
  std::shared_ptr<SharedGpu> gpu_;
  std::optional<GpuComplement> on_gpu_;
};

}  // namespace cholfact
