#include "one_process.hpp"

namespace cholfact::bench {
namespace {

class CholfactCpu : public OneProcess {
 public:
  CholfactCpu() : OneProcess(Accel::off) {}

  [[nodiscard]] std::string describe() const override {
    return "cholfact on " + std::to_string(statistics().threads) + " threads";
  }
};

}  // namespace

std::unique_ptr<Contender> make_contender() {
  return std::make_unique<CholfactCpu>();
}

}  // namespace cholfact::bench
