#include "one_process.hpp"

namespace cholfact::bench {
namespace {

class CholfactCpu : public OneProcess {
 public:
  explicit CholfactCpu(MatrixType type) : OneProcess(Accel::off, type) {}

  [[nodiscard]] std::string describe() const override {
    return "cholfact on " + std::to_string(statistics().threads) + " threads";
  }
};

}  // namespace

std::unique_ptr<Contender> make_contender(MatrixType type) {
  return std::make_unique<CholfactCpu>(type);
}

}  // namespace cholfact::bench
