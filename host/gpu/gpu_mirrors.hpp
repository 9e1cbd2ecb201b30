#pragma once

#include <optional>

#include "analysis/input/mirrors.hpp"
#include "gpu/queue.hpp"

namespace cholfact {

/// Does the work of Mirrors for values that lie on a GPU. It sends its lists there when they are
/// first needed. If there is no room for them, or the GPU fails, the host must do the work.
class GpuMirrors {
 public:
  /// The connection must outlive this object. Each call takes its turn there, with the same
  /// mirrors.
  explicit GpuMirrors(Connection& connection) : connection_(connection) {}

  /// The largest asymmetry, if it can be found.
  [[nodiscard]] std::optional<double> compare(const Mirrors& mirrors, const Values& values);
  /// Returns whether it has done so.
  [[nodiscard]] bool fill_images(const Mirrors& mirrors, Scalar* values);

 private:
  bool has_lists(const Mirrors& mirrors);

  Connection& connection_;
  bool has_tried_ = false;
  GpuBuffer<Count> lists_;
  Count count_ = 0;
  Count complete_ = 0;
};

}  // namespace cholfact
