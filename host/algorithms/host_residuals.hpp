#pragma once

#include "algorithms/accuracy.hpp"
#include "factor/residuals.hpp"
#include "support/buffer.hpp"

namespace cholfact {

/// Residuals in host memory, where the rows may be spread over ranks.
class HostResiduals final : public Residuals {
 public:
  /// The norms are those of the matrix's rows. All must outlive this object.
  HostResiduals(const Processes& processes, SymmetricOperator& a, std::span<const Scalar> norms,
                Index columns)
      : processes_(processes),
        a_(a),
        norms_(norms),
        storage_(3 * std::ssize(norms) * columns, "the vectors of a refinement") {
    lay_out(storage_.data(), static_cast<Index>(norms.size()), columns, Memory::host);
  }

  void correct(bool is_first, std::span<accel_misfit> misfits) override;

  /// Collective. The same for one column, whose x stays as it is.
  accel_misfit measure(Index j);

  [[nodiscard]] std::span<const Scalar> norms() const { return norms_; }

 private:
  const Processes& processes_;
  SymmetricOperator& a_;
  std::span<const Scalar> norms_;
  Buffer storage_;
};

}  // namespace cholfact
