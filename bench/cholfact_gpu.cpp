#include "on_gpu.hpp"

namespace cholfact::bench {

std::unique_ptr<Contender> make_contender() {
  return std::make_unique<CholfactGpu>();
}

}  // namespace cholfact::bench
