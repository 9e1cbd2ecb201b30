#include <mkl_pardiso.h>
#include <mkl_service.h>

#include <array>
#include <limits>

#include "cholfact/error.hpp"
#include "contender.hpp"

namespace cholfact::bench {
namespace {

/// The items of iparm that are used, counted from 0.
enum Setting {
  no_defaults = 0,
  ordering = 1,
  perturbation = 9,
  factor_entries = 17,
  pivoting = 20,
  factor_scheme = 23,
  solve_scheme = 24,
  zero_based = 34,
};

enum class Phase : MKL_INT { release = -1, analyse = 11, factor = 22, solve = 33 };

/// MKL's PARDISO, in core and without iterative refinement. It calls MKL's own BLAS by internal
/// names, so the BLAS that libcholfact brings into the process plays no part.
class Pardiso : public Contender {
 public:
  explicit Pardiso(MatrixType type) : type_(type == MatrixType::spd ? 2 : -2) {
    settings_[no_defaults] = 1;
    settings_[ordering] = 3;         // nested dissection on all threads
    settings_[factor_entries] = -1;  // asks for the count
    settings_[factor_scheme] = 0;    // the classic one, which was faster than the two-level one
    settings_[solve_scheme] = 2;     // parallel over the matrix, for any number of vectors
    settings_[zero_based] = 1;
    if (type == MatrixType::spd) return;
    // Its defaults for an indefinite matrix.
    settings_[perturbation] = 8;
    settings_[pivoting] = 1;
  }

  ~Pardiso() override {
    if (a_ != nullptr) call(Phase::release);
  }

  /// The lower triangle by columns is the upper one by rows, which PARDISO takes.
  void analyse(const SymmetricMatrix& a) override {
    if (std::ssize(a.rows) > std::numeric_limits<MKL_INT>::max()) {
      throw Error(ErrorKind::resource, "the matrix has too many entries for 32-bit offsets");
    }
    a_ = &a;
    row_start_.assign(a.column_start.begin(), a.column_start.end());
    check(call(Phase::analyse));
  }

  void factor(const SymmetricMatrix& a) override {
    a_ = &a;
    check(call(Phase::factor));
  }

  // b is written only if a setting asks for the solution there.
  void solve(const DenseMatrix& b, DenseMatrix& x) override {
    check(call(Phase::solve, b.columns, const_cast<Scalar*>(b.values.data()), x.values.data()));
  }

  [[nodiscard]] std::string describe() const override {
    MKLVersion version{};
    mkl_get_version(&version);
    return "MKL " + std::to_string(version.MajorVersion) + "." +
           std::to_string(version.UpdateVersion) + " PARDISO on " +
           std::to_string(mkl_get_max_threads()) + " threads";
  }

  [[nodiscard]] Count nnz_l() const override {
    return static_cast<std::uint32_t>(settings_[factor_entries]);
  }

 private:
  MKL_INT call(Phase phase, MKL_INT columns = 1, Scalar* b = nullptr, Scalar* x = nullptr) {
    const MKL_INT one = 1;
    const MKL_INT silent = 0;
    const auto number = static_cast<MKL_INT>(phase);
    // The matrix may be gone by the time of the release.
    const bool reads = phase != Phase::release;
    const auto n = static_cast<MKL_INT>(row_start_.size() - 1);
    MKL_INT status = 0;
    pardiso(handle_.data(), &one, &one, &type_, &number, &n, reads ? a_->values.data() : nullptr,
            row_start_.data(), reads ? a_->rows.data() : nullptr, nullptr, &columns,
            settings_.data(), &silent, b, x, &status);
    return status;
  }

  static void check(MKL_INT status) {
    constexpr MKL_INT no_memory = -2;
    if (status == 0) return;
    throw Error(status == no_memory ? ErrorKind::resource : ErrorKind::other,
                "PARDISO failed with error " + std::to_string(status));
  }

  MKL_INT type_;
  std::array<void*, 64> handle_{};
  std::array<MKL_INT, 64> settings_{};
  const SymmetricMatrix* a_ = nullptr;
  std::vector<MKL_INT> row_start_;
};

}  // namespace

std::unique_ptr<Contender> make_contender(MatrixType type) {
  return std::make_unique<Pardiso>(type);
}

}  // namespace cholfact::bench
