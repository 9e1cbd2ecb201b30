#pragma once

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <string>

#include "basics.hpp"

// The few routines of cuBLAS and cuSOLVER that libaccel calls. Declaring them here lets it build
// without their headers, and load without their files.
namespace accel::library {

// The values of cublasOperation_t and cublasFillMode_t.
constexpr int as_it_is = 0;
constexpr int transposed = 1;
constexpr int lower = 0;

/// What both libraries have. Every routine returns 0 if it succeeds.
struct Library {
  template <class Routine>
  void find(Routine*& routine, const std::string& name) {
    routine = reinterpret_cast<Routine*>(file == nullptr ? nullptr : dlsym(file, name.c_str()));
    is_whole = is_whole && routine != nullptr;
  }

  Library(const std::string& name, const std::string& prefix, const std::string& suffix)
      : file(dlopen(name.c_str(), RTLD_LAZY)) {
    find(create, prefix + "Create" + suffix);
    find(destroy, prefix + "Destroy" + suffix);
    find(set_stream, prefix + "SetStream" + suffix);
  }

  /// Null if it cannot be made.
  [[nodiscard]] void* open(cudaStream_t stream) const {
    void* handle = nullptr;
    if (!is_whole || create(&handle) != 0) return nullptr;
    if (set_stream(handle, stream) == 0) return handle;
    destroy(handle);
    return nullptr;
  }

  void* file;
  bool is_whole = true;
  int (*create)(void**) = nullptr;
  int (*destroy)(void*) = nullptr;
  int (*set_stream)(void*, cudaStream_t) = nullptr;
};

constexpr int cuda_major = CUDART_VERSION / 1000;

struct Cublas : Library {
  Cublas() : Library("libcublas.so." + std::to_string(cuda_major), "cublas", "_v2") {
    find(gemm, "cublasDgemm_v2");
    find(syrkx, "cublasDsyrkx");
  }

  int (*gemm)(void*, int, int, int, int, int, const Scalar*, const Scalar*, int, const Scalar*, int,
              const Scalar*, Scalar*, int) = nullptr;
  int (*syrkx)(void*, int, int, int, int, const Scalar*, const Scalar*, int, const Scalar*, int,
               const Scalar*, Scalar*, int) = nullptr;
};

struct Cusolver : Library {
  Cusolver() : Library("libcusolver.so." + std::to_string(cuda_major - 1), "cusolverDn", "") {
    find(potrf_size, "cusolverDnDpotrf_bufferSize");
    find(potrf, "cusolverDnDpotrf");
  }

  int (*potrf_size)(void*, int, int, Scalar*, int, int*) = nullptr;
  int (*potrf)(void*, int, int, Scalar*, int, Scalar*, int, int*) = nullptr;
};

template <class Routines>
const Routines& loaded() {
  static const Routines routines;
  return routines;
}

}  // namespace accel::library
