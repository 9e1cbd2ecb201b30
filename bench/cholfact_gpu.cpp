#include "on_gpu.hpp"

namespace cholfact::bench {

std::unique_ptr<Contender> make_contender(MatrixType type) {
  return std::make_unique<CholfactGpu>(type);
}

}  // namespace cholfact::bench
