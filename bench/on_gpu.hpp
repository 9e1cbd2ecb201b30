#pragma once

#include "gpu_meter.hpp"
#include "one_process.hpp"

namespace cholfact::bench {

class CholfactGpu : public OneProcess {
 public:
  explicit CholfactGpu(MatrixType type) : OneProcess(Accel::on, type) {}

  void analyse(const SymmetricMatrix& a) override {
    OneProcess::analyse(a);
    after_analysis_ = statistics().accel;
  }

  [[nodiscard]] std::string describe() const override {
    const AccelStatistics accel = statistics().accel;
    // CPU times must not pass for the GPU's.
    if (!accel.used) throw Error(ErrorKind::resource, accel.reason);
    return "cholfact on " + accel.device;
  }

  [[nodiscard]] double setup_seconds() const override { return after_analysis_.setup_seconds; }
  [[nodiscard]] Count gpu_bytes() const override { return meter_.used_bytes(); }
  [[nodiscard]] Count predicted_gpu_bytes() const override { return after_analysis_.device_bytes; }

 private:
  GpuMeter meter_;
  AccelStatistics after_analysis_;
};

}  // namespace cholfact::bench
