// Times the dense routines on flagged operands at each block size: with our kernels alone, as they
// are by default, and as cuBLAS or cuSOLVER does the same on device memory.

#include <nlohmann/json.hpp>

#include "dense_calls.hpp"
#include "exit_status.hpp"
#include "runtime/cuda.hpp"
#include "runtime/library_routines.hpp"

namespace cholfact::bench {
namespace {

using namespace accel::library;
using Json = nlohmann::ordered_json;

/// Calls are timed in runs, as a factorization queues them.
constexpr int calls_in_run = 8;

template <class Call, class Wait>
double seconds_of_each(const Call& call, const Wait& wait) {
  return typical_seconds([&] {
           for (int k = 0; k < calls_in_run; ++k) call();
           wait();
         }) /
         calls_in_run;
}

/// A triangle of order k, a panel of k columns under it, and the square that this updates.
struct Operands {
  Operands(Index rows, Index k) : l(k, k), t(rows, k), u(rows, rows) {}

  Matrix l;
  Matrix t;
  Matrix u;
};

Json time_ours(const Operands& on, bool own_kernels_only) {
  const Count scalars =
      Count{on.l.whole.rows + on.t.whole.rows} * (on.l.whole.rows + on.t.whole.rows);
  const Context context =
      open_context(scalars * scalar_bytes + (Count{256} << 20), nullptr, -1, own_kernels_only);
  accel_context* const gpu = context.get();
  const accel_matrix* const l = &on.l.whole;
  const accel_matrix* const t = &on.t.whole;
  const accel_matrix* const u = &on.u.whole;
  for (const accel_matrix* matrix : {l, t, u}) must(accel_flag(gpu, matrix, ACCEL_OUTPUT));
  const auto time = [&](const Matrix& output, const auto& call) {
    return seconds_of_each([&] { must(call()); }, [&] { output.await(context); });
  };
  Json seconds{{"potrf", time(on.l, [&] { return accel_potrf(gpu, l, nullptr); })}};
  if (t->rows > 0) {
    seconds["trsm"] = time(on.t, [&] { return accel_trsm(gpu, l, t); });
    seconds["gemm"] = time(on.u, [&] { return accel_gemm(gpu, t, t, u, 0); });
    seconds["trsm_syrk"] = time(on.u, [&] { return accel_trsm_syrk(gpu, l, t, u, 0); });
    seconds["syrk"] = time(on.u, [&] { return accel_gemm(gpu, t, t, u, ACCEL_LOWER); });
  }
  for (const accel_matrix* matrix : {l, t, u}) must(accel_unflag(gpu, matrix, ACCEL_DISCARD));
  return seconds;
}

using DeviceArray = accel::Handle<Scalar*, cudaFree>;

DeviceArray copy_to_device(const Matrix& matrix) {
  const Count bytes = Count{matrix.whole.rows} * matrix.whole.columns * scalar_bytes;
  void* memory = nullptr;
  accel::check(cudaMalloc(&memory, bytes), "allocate memory");
  accel::check(cudaMemcpy(memory, matrix.whole.data, bytes, cudaMemcpyHostToDevice), "move data");
  return DeviceArray(static_cast<Scalar*>(memory));
}

class Peers {
 public:
  Peers() {
    blas_.find(trsm_, "cublasDtrsm_v2");
    blas_.find(syrk_, "cublasDsyrk_v2");
    blas_handle_ = blas_.open(nullptr);
    solver_handle_ = solver_.open(nullptr);
    if (blas_handle_ == nullptr || solver_handle_ == nullptr) {
      fail(ErrorKind::resource, "cuBLAS and cuSOLVER could not be opened on a GPU");
    }
  }

  [[nodiscard]] Json time(const Operands& on) const {
    const int m = on.t.whole.rows;
    const int k = on.l.whole.rows;
    const DeviceArray l = copy_to_device(on.l);
    const DeviceArray t = copy_to_device(on.t);
    const DeviceArray u = copy_to_device(on.u);
    int size = 0;
    require_success(solver_.potrf_size(solver_handle_, lower, k, l.get(), k, &size));
    const DeviceArray work = copy_to_device(Matrix(size + 1, 1));
    const auto time = [](const auto& call) {
      return seconds_of_each([&] { require_success(call()); },
                             [] { accel::check(cudaDeviceSynchronize(), "finish its work"); });
    };
    Json seconds{{"potrf", time([&] {
                    return solver_.potrf(solver_handle_, lower, k, l.get(), k, work.get(), size,
                                         reinterpret_cast<int*>(work.get() + size));
                  })}};
    if (m == 0) return seconds;
    const Scalar one = 1;
    const Scalar minus_one = -1;
    const auto trsm = [&] {
      constexpr int right = 1;
      return trsm_(blas_handle_, right, lower, transposed, 0, m, k, &one, l.get(), k, t.get(), m);
    };
    const auto syrk = [&] {
      return syrk_(blas_handle_, lower, as_it_is, m, k, &minus_one, t.get(), m, &one, u.get(), m);
    };
    seconds["trsm"] = time(trsm);
    seconds["gemm"] = time([&] {
      return blas_.gemm(blas_handle_, as_it_is, transposed, m, m, k, &minus_one, t.get(), m,
                        t.get(), m, &one, u.get(), m);
    });
    seconds["trsm_syrk"] = time([&] { return trsm() != 0 ? 1 : syrk(); });
    seconds["syrk"] = time(syrk);
    return seconds;
  }

 private:
  static void require_success(int status) {
    if (status != 0) fail(ErrorKind::other, "a library failed with status ", status);
  }

  Cublas blas_;
  Cusolver solver_;
  int (*trsm_)(void*, int, int, int, int, int, int, const Scalar*, const Scalar*, int, Scalar*,
               int) = nullptr;
  int (*syrk_)(void*, int, int, int, int, const Scalar*, const Scalar*, int, const Scalar*, Scalar*,
               int) = nullptr;
  void* blas_handle_ = nullptr;
  void* solver_handle_ = nullptr;
};

}  // namespace
}  // namespace cholfact::bench

int main(int argc, char** argv) {
  using namespace cholfact;
  return cli::run_program(argv[0], [&] {
    if (argc < 3) {
      std::cerr << "Usage: " << argv[0] << " ROWS BLOCK_SIZE...\n";
      return cli::ExitStatus::usage;
    }
    const bench::Peers peers;
    for (int i = 2; i < argc; ++i) {
      const bench::Operands operands(std::stoi(argv[1]), std::stoi(argv[i]));
      const bench::Json own = bench::time_ours(operands, true);
      const bench::Json ours = bench::time_ours(operands, false);
      const bench::Json theirs = peers.time(operands);
      for (const auto& [routine, seconds] : ours.items()) {
        std::cout << bench::Json{{"routine", routine},         {"rows", operands.t.whole.rows},
                                 {"k", operands.l.whole.rows}, {"own_kernels", own[routine]},
                                 {"libaccel", seconds},        {"library", theirs[routine]}}
                  << '\n';
      }
    }
    return cli::ExitStatus::success;
  });
}
