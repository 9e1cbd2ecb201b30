#include <map>

#include "gpu_copies.hpp"
#include "on_gpu.hpp"

namespace cholfact::bench {
namespace {

/// cholfact with the values and the vectors in GPU memory, which gets them as cuDSS's does.
class CholfactVram : public CholfactGpu {
 public:
  using CholfactGpu::CholfactGpu;

  void analyse(const SymmetricMatrix& a) override {
    CholfactGpu::analyse(a);
    values_ = copies_.allocate<Scalar>(a.values.size());
  }

  void factor(const SymmetricMatrix& a) override {
    copies_.upload(a.values, values_);
    solver().factorize({values_, a.values.size()}, 0, Memory::gpu);
  }

  void solve(const DenseMatrix& b, DenseMatrix& x) override {
    Scalar*& both = vectors_[b.columns];
    if (both == nullptr) both = copies_.allocate<Scalar>(2 * b.values.size());
    Scalar* const solution = both + b.values.size();
    copies_.upload(b.values, both);
    solver().solve(System::a, {both, b.rows, b.columns, b.rows, Memory::gpu},
                   {solution, b.rows, b.columns, b.rows, Memory::gpu});
    copies_.download(solution, x.values);
  }

  void complement(DenseMatrix& s) override {
    Scalar* const result = room_for(s.values);
    solver().schur_complement({result, s.rows, s.columns, s.rows, Memory::gpu});
    copies_.download(result, s.values);
  }

  void invert(const SymmetricMatrix& /*a*/, std::vector<Scalar>& z) override {
    solver().selected_inverse({room_for(z), z.size()}, Memory::gpu);
    copies_.download(result_, z);
  }

  [[nodiscard]] double copy_seconds() const override { return copies_.seconds(); }

 private:
  Scalar* room_for(const std::vector<Scalar>& result) {
    return result_ != nullptr ? result_ : result_ = copies_.allocate<Scalar>(result.size());
  }

  GpuCopies copies_;
  Scalar* values_ = nullptr;
  Scalar* result_ = nullptr;
  /// b and then x, by their number of columns.
  std::map<Index, Scalar*> vectors_;
};

}  // namespace

std::unique_ptr<Contender> make_contender(MatrixType type) {
  return std::make_unique<CholfactVram>(type);
}

}  // namespace cholfact::bench
