#pragma once

#include <cstddef>

// The Fortran interface, which every BLAS has. The trailing arguments are the lengths of the
// character arguments.
extern "C" {
void dpotrf_(const char* uplo, const int* n, double* a, const int* lda, int* info, std::size_t);
void dlacn2_(const int* n, double* v, double* x, int* isgn, double* est, int* kase, int* isave);
void dtrsm_(const char* side, const char* uplo, const char* trans, const char* diag, const int* m,
            const int* n, const double* alpha, const double* a, const int* lda, double* b,
            const int* ldb, std::size_t, std::size_t, std::size_t, std::size_t);
void dsyrk_(const char* uplo, const char* trans, const int* n, const int* k, const double* alpha,
            const double* a, const int* lda, const double* beta, double* c, const int* ldc,
            std::size_t, std::size_t);
void dgemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k,
            const double* alpha, const double* a, const int* lda, const double* b, const int* ldb,
            const double* beta, double* c, const int* ldc, std::size_t, std::size_t);

void spotrf_(const char* uplo, const int* n, float* a, const int* lda, int* info, std::size_t);
void strsm_(const char* side, const char* uplo, const char* trans, const char* diag, const int* m,
            const int* n, const float* alpha, const float* a, const int* lda, float* b,
            const int* ldb, std::size_t, std::size_t, std::size_t, std::size_t);
void ssyrk_(const char* uplo, const char* trans, const int* n, const int* k, const float* alpha,
            const float* a, const int* lda, const float* beta, float* c, const int* ldc,
            std::size_t, std::size_t);
void sgemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k,
            const float* alpha, const float* a, const int* lda, const float* b, const int* ldb,
            const float* beta, float* c, const int* ldc, std::size_t, std::size_t);
}

namespace cholfact {

/// OpenBLAS maps a large buffer for each thread that calls it, and tries for ever if it cannot.
/// Throws a resource error if ulimit leaves too little for this many.
void require_blas_buffers(int threads);

// OpenBLAS's threads must not compete with ours. Its two threaded builds are told so differently.

/// For the build with threads of its own. The setting is the whole process's, so the last of these
/// objects to end restores it.
class SerialBlas {
 public:
  SerialBlas();
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;
  ~SerialBlas();
};

/// For the build with OpenMP, whose setting is each thread's own. Hold one around each call.
class SerialBlasCall {
 public:
  SerialBlasCall();
  SerialBlasCall(const SerialBlasCall&) = delete;
  SerialBlasCall& operator=(const SerialBlasCall&) = delete;
  ~SerialBlasCall();

 private:
  int callers_threads_ = 1;
};

}  // namespace cholfact
