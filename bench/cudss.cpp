#include <map>
#include <memory>
#include <vector>

#include "contender.hpp"
#include "cudss_session.hpp"

namespace cholfact::bench {
namespace {

class Cudss : public Contender {
 public:
  explicit Cudss(MatrixType type)
      : type_(type == MatrixType::spd ? CUDSS_MTYPE_SPD : CUDSS_MTYPE_SYMMETRIC) {}

  void analyse(const SymmetricMatrix& a) override {
    values_ = copies_.allocate<Scalar>(a.values.size());
    session_ = std::make_unique<CudssSession>(a, type_, values_, copies_);
    if (!kept_.empty()) {
      std::vector<int> is_kept(a.n);
      for (const Index row : kept_) is_kept[row] = 1;
      int mode = 1;
      check(cudssConfigSet(session_->config, CUDSS_CONFIG_SCHUR_MODE, &mode, sizeof mode));
      check(cudssDataSet(session_->handle, session_->data, CUDSS_DATA_USER_SCHUR_INDICES,
                         is_kept.data(), a.n * sizeof(int)));
    }
    execute(CUDSS_PHASE_ANALYSIS, vectors_for(a.n, 1));
  }

  void factor(const SymmetricMatrix& a) override {
    copies_.upload(a.values, values_);
    execute(session_->next_factorization(), vectors_.at(1));
  }

  void solve(const DenseMatrix& b, DenseMatrix& x) override {
    const VectorPair& vectors = vectors_for(b.rows, b.columns);
    copies_.upload(b.values, vectors.b.values);
    execute(CUDSS_PHASE_SOLVE, vectors);
    copies_.download(vectors.x.values, x.values);
  }

  /// It takes them in increasing order.
  void keep(const std::vector<Index>& rows) override { kept_ = rows; }

  void complement(DenseMatrix& s) override {
    cudssMatrix_t matrix = vectors_for(s.rows, s.columns).x.matrix;
    std::size_t written = 0;
    check(cudssDataGet(session_->handle, session_->data, CUDSS_DATA_SCHUR_MATRIX,
                       static_cast<void*>(&matrix), sizeof(cudssMatrix_t), &written));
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
    check(cudssDataGet(session_->handle, session_->data, CUDSS_DATA_LU_NNZ, &count, sizeof count,
                       &written));
    return count;
  }

  [[nodiscard]] double copy_seconds() const override { return copies_.seconds(); }
  [[nodiscard]] Count gpu_bytes() const override { return meter_.used_bytes(); }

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
      each->matrix = session_->describe(rows, columns, each->values);
    }
    return place->second;
  }

  void execute(cudssPhase_t phase, const VectorPair& vectors) {
    session_->execute(phase, vectors.b.matrix, vectors.x.matrix);
  }

  cudssMatrixType_t type_;
  std::vector<Index> kept_;
  /// By their number of columns.
  std::map<Index, VectorPair> vectors_;
  GpuCopies copies_;
  Scalar* values_ = nullptr;
  GpuMeter meter_;
  std::unique_ptr<CudssSession> session_;
};

}  // namespace

std::unique_ptr<Contender> make_contender(MatrixType type) {
  return std::make_unique<Cudss>(type);
}

}  // namespace cholfact::bench
