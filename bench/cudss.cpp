#include <cudss.h>

#include <map>
#include <stdexcept>
#include <vector>

#include "contender.hpp"
#include "gpu_copies.hpp"

namespace cholfact::bench {
namespace {

using bench::check;

void check(cudssStatus_t status) {
  if (status != CUDSS_STATUS_SUCCESS) {
    throw std::runtime_error("cuDSS failed with status " + std::to_string(status));
  }
}

/// cuDSS with its defaults and its threaded analysis.
class Cudss : public Contender {
 public:
  explicit Cudss(MatrixType type)
      : type_(type == MatrixType::spd ? CUDSS_MTYPE_SPD : CUDSS_MTYPE_SYMMETRIC) {}

  ~Cudss() override {
    if (handle_ == nullptr) return;
    cudssMatrixDestroy(a_);
    for (const auto& [columns, vectors] : vectors_) {
      for (const Vectors& each : {vectors.b, vectors.x}) cudssMatrixDestroy(each.matrix);
    }
    cudssDataDestroy(handle_, data_);
    cudssConfigDestroy(config_);
    cudssDestroy(handle_);
  }

  void analyse(const SymmetricMatrix& a) override {
    const std::vector<int> start(a.column_start.begin(), a.column_start.end());
    int* const device_start = copies_.allocate<int>(start.size());
    int* const device_rows = copies_.allocate<int>(a.rows.size());
    values_ = copies_.allocate<Scalar>(a.values.size());
    copies_.upload(start, device_start);
    copies_.upload(a.rows, device_rows);

    check(cudssCreate(&handle_));
    check(cudssSetThreadingLayer(handle_, CUDSS_THREADING_LAYER));
    check(cudssConfigCreate(&config_));
    check(cudssDataCreate(handle_, &data_));
    if (!kept_.empty()) {
      std::vector<int> is_kept(a.n);
      for (const Index row : kept_) is_kept[row] = 1;
      int mode = 1;
      check(cudssConfigSet(config_, CUDSS_CONFIG_SCHUR_MODE, &mode, sizeof mode));
      check(cudssDataSet(handle_, data_, CUDSS_DATA_USER_SCHUR_INDICES, is_kept.data(),
                         a.n * sizeof(int)));
    }
    // The lower triangle by columns is the upper triangle by rows.
    check(cudssMatrixCreateCsr(&a_, a.n, a.n, std::ssize(a.rows), device_start, nullptr,
                               device_rows, values_,
#if CUDSS_VERSION_MAJOR >= 1
                               CUDA_R_32I,
#endif
                               CUDA_R_32I, CUDA_R_64F, type_, CUDSS_MVIEW_UPPER, CUDSS_BASE_ZERO));
    execute(CUDSS_PHASE_ANALYSIS, vectors_for(a.n, 1));
  }

  void factor(const SymmetricMatrix& a) override {
    copies_.upload(a.values, values_);
    execute(factored_ ? CUDSS_PHASE_REFACTORIZATION : CUDSS_PHASE_FACTORIZATION, vectors_.at(1));
    factored_ = true;
  }

  void solve(const DenseMatrix& b, DenseMatrix& x) override {
    const VectorPair& vectors = vectors_for(b.rows, b.columns);
    copies_.upload(b.values, vectors.b.values);
    execute(CUDSS_PHASE_SOLVE, vectors);
    copies_.download(vectors.x.values, x.values);
  }

  /// It takes them in increasing order.
  void keep(const std::vector<Index>& rows) override {
    kept_ = rows;
  }

  void complement(DenseMatrix& s) override {
    cudssMatrix_t matrix = vectors_for(s.rows, s.columns).x.matrix;
    std::size_t written = 0;
    check(cudssDataGet(handle_, data_, CUDSS_DATA_SCHUR_MATRIX, static_cast<void*>(&matrix),
                       sizeof(cudssMatrix_t), &written));
    check(cudaDeviceSynchronize());
    copies_.download(vectors_.at(s.columns).x.values, s.values);
  }

  [[nodiscard]] std::string describe() const override {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, 0));
    return "cuDSS " + std::to_string(CUDSS_VERSION_MAJOR) + "." +
           std::to_string(CUDSS_VERSION_MINOR) + "." + std::to_string(CUDSS_VERSION_PATCH) +
           " on " + properties.name;
  }

  [[nodiscard]] Count nnz_l() const override {
    Count count = 0;
    std::size_t written = 0;
    check(cudssDataGet(handle_, data_, CUDSS_DATA_LU_NNZ, &count, sizeof count, &written));
    return count;
  }

  [[nodiscard]] double copy_seconds() const override {
    return copies_.seconds();
  }
  [[nodiscard]] Count gpu_bytes() const override {
    return meter_.used_bytes();
  }

 private:
  struct Vectors {
    Scalar* values = nullptr;
    cudssMatrix_t matrix = nullptr;
  };
  struct VectorPair {
    Vectors b;
    Vectors x;
  };

  const VectorPair& vectors_for(Index rows, Index columns) {
    const auto [place, is_new] = vectors_.try_emplace(columns);
    if (!is_new) return place->second;
    for (Vectors* each : {&place->second.b, &place->second.x}) {
      each->values = copies_.allocate<Scalar>(Count{rows} * columns);
      check(cudssMatrixCreateDn(&each->matrix, rows, columns, rows, each->values, CUDA_R_64F,
                                CUDSS_LAYOUT_COL_MAJOR));
    }
    return place->second;
  }

  void execute(cudssPhase_t phase, const VectorPair& vectors) {
    check(cudssExecute(handle_, phase, config_, data_, a_, vectors.x.matrix, vectors.b.matrix));
    check(cudaDeviceSynchronize());
  }

  cudssMatrixType_t type_;
  std::vector<Index> kept_;
  cudssHandle_t handle_ = nullptr;
  cudssConfig_t config_ = nullptr;
  cudssData_t data_ = nullptr;
  cudssMatrix_t a_ = nullptr;
  /// By their number of columns.
  std::map<Index, VectorPair> vectors_;
  GpuCopies copies_;
  Scalar* values_ = nullptr;
  GpuMeter meter_;
  bool factored_ = false;
};

}  // namespace

std::unique_ptr<Contender> make_contender(MatrixType type) {
  return std::make_unique<Cudss>(type);
}

}  // namespace cholfact::bench
