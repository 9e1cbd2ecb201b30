#include <cuda_runtime_api.h>
#include <cudss.h>

#include <stdexcept>
#include <vector>

#include "cholfact/error.hpp"
#include "contender.hpp"

namespace cholfact::bench {
namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw Error(ErrorKind::resource, cudaGetErrorString(status));
}

void check(cudssStatus_t status) {
  if (status != CUDSS_STATUS_SUCCESS) {
    throw std::runtime_error("cuDSS failed with status " + std::to_string(status));
  }
}

template <class Item>
void upload(void* to, const std::vector<Item>& from) {
  check(cudaMemcpy(to, from.data(), from.size() * sizeof(Item), cudaMemcpyHostToDevice));
}

/// cuDSS with its defaults and its threaded analysis.
class Cudss : public Contender {
 public:
  ~Cudss() override {
    if (handle_ == nullptr) return;
    for (cudssMatrix_t matrix : {a_, b_, x_}) cudssMatrixDestroy(matrix);
    cudssDataDestroy(handle_, data_);
    cudssConfigDestroy(config_);
    cudssDestroy(handle_);
    for (void* memory : allocations_) cudaFree(memory);
  }

  void analyse(const SymmetricMatrix& a) override {
    const std::vector<int> start(a.column_start.begin(), a.column_start.end());
    void* const device_start = allocate<int>(start.size());
    void* const device_rows = allocate<int>(a.rows.size());
    values_ = allocate<Scalar>(a.values.size());
    b_values_ = allocate<Scalar>(a.n);
    x_values_ = allocate<Scalar>(a.n);
    upload(device_start, start);
    upload(device_rows, a.rows);

    check(cudssCreate(&handle_));
    check(cudssSetThreadingLayer(handle_, CUDSS_THREADING_LAYER));
    check(cudssConfigCreate(&config_));
    check(cudssDataCreate(handle_, &data_));
    // The lower triangle by columns is the upper triangle by rows.
    check(cudssMatrixCreateCsr(
        &a_, a.n, a.n, std::ssize(a.rows), device_start, nullptr, device_rows, values_,
#if CUDSS_VERSION_MAJOR >= 1
        CUDA_R_32I,
#endif
        CUDA_R_32I, CUDA_R_64F, CUDSS_MTYPE_SPD, CUDSS_MVIEW_UPPER, CUDSS_BASE_ZERO));
    check(cudssMatrixCreateDn(&b_, a.n, 1, a.n, b_values_, CUDA_R_64F, CUDSS_LAYOUT_COL_MAJOR));
    check(cudssMatrixCreateDn(&x_, a.n, 1, a.n, x_values_, CUDA_R_64F, CUDSS_LAYOUT_COL_MAJOR));
    execute(CUDSS_PHASE_ANALYSIS);
  }

  void factor(const SymmetricMatrix& a) override {
    upload(values_, a.values);
    execute(factored_ ? CUDSS_PHASE_REFACTORIZATION : CUDSS_PHASE_FACTORIZATION);
    factored_ = true;
  }

  void solve(const DenseMatrix& b, DenseMatrix& x) override {
    upload(b_values_, b.values);
    execute(CUDSS_PHASE_SOLVE);
    check(cudaMemcpy(x.values.data(), x_values_, x.values.size() * sizeof(Scalar),
                     cudaMemcpyDeviceToHost));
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

 private:
  template <class Item>
  void* allocate(std::size_t count) {
    check(cudaMalloc(&allocations_.emplace_back(), count * sizeof(Item)));
    return allocations_.back();
  }

  void execute(cudssPhase_t phase) {
    check(cudssExecute(handle_, phase, config_, data_, a_, x_, b_));
    check(cudaDeviceSynchronize());
  }

  cudssHandle_t handle_ = nullptr;
  cudssConfig_t config_ = nullptr;
  cudssData_t data_ = nullptr;
  cudssMatrix_t a_ = nullptr;
  cudssMatrix_t b_ = nullptr;
  cudssMatrix_t x_ = nullptr;
  std::vector<void*> allocations_;
  void* values_ = nullptr;
  void* b_values_ = nullptr;
  void* x_values_ = nullptr;
  bool factored_ = false;
};

}  // namespace

std::unique_ptr<Contender> make_contender() {
  return std::make_unique<Cudss>();
}

}  // namespace cholfact::bench
