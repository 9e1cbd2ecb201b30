#include <dlfcn.h>

#include <array>

#include "cholfact/error.hpp"
#include "cholmod_support.hpp"
#include "contender.hpp"

namespace cholfact::bench {
namespace {

/// CHOLMOD's few OpenMP loops and an OpenBLAS with threads of its own fight for the cores, which
/// can slow CHOLMOD many times over. With such a BLAS, the loops run on one thread.
void leave_the_cores_to_the_blas() {
  constexpr int own_threads = 1;
  auto* const threading = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "openblas_get_parallel"));
  auto* const set_levels =
      reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "omp_set_max_active_levels"));
  if (threading != nullptr && set_levels != nullptr && threading() == own_threads) set_levels(0);
}

class CholmodContender : public Contender {
 public:
  void analyse(const SymmetricMatrix& a) override { cholmod_.analyse(a); }
  void factor(const SymmetricMatrix& a) override { cholmod_.factor(a); }
  void solve(const DenseMatrix& b, DenseMatrix& x) override { cholmod_.solve(b, x); }

  [[nodiscard]] std::string describe() const override {
    std::array<int, 3> version{};
    cholmod_l_version(version.data());
    return "CHOLMOD " + std::to_string(version[0]) + "." + std::to_string(version[1]) + "." +
           std::to_string(version[2]);
  }

  [[nodiscard]] Count nnz_l() const override { return cholmod_.nnz_l(); }

 private:
  Cholmod cholmod_;
};

}  // namespace

std::unique_ptr<Contender> make_contender(MatrixType type) {
  if (type != MatrixType::spd) throw Error(ErrorKind::resource, "it has no supernodal L D L^T");
  leave_the_cores_to_the_blas();
  return std::make_unique<CholmodContender>();
}

}  // namespace cholfact::bench
