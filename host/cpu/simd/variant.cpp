// Compiled once for each instruction set and precision, and always optimized. Every kernel is
// flattened, so no inline function of another header is emitted here. The linker might otherwise
// give that copy to callers on a processor that cannot run it.

#include "cpu/simd/block_kernels.hpp"
#include "cpu/simd/fold_kernel.hpp"

#if !CHOLFACT_IS_SINGLE
#include "cpu/simd/column_kernels.hpp"
#include "cpu/simd/leaf_kernels.hpp"
#include "cpu/simd/vector_kernels.hpp"
#endif

namespace cholfact {

using namespace CHOLFACT_VARIANT;

constexpr FrontKernels<Real> front_kernels{.subtract_outer = subtract_outer,
                                           .cholesky = cholesky,
                                           .solve_right = solve_right,
                                           .extend_add = extend_add,
                                           .fold = fold};

extern const FrontKernels<float> CHOLFACT_SINGLE_KERNELS;

#if CHOLFACT_IS_SINGLE
constinit const FrontKernels<float> CHOLFACT_SINGLE_KERNELS = front_kernels;
#else
template <class Stored>
constexpr VectorKernels<Stored> vector_kernels{
    vector_forward<Stored>,        vector_solve_forward<Stored>, vector_backward<Stored>,
    vector_solve_backward<Stored>, columns_forward<Stored>,      columns_backward<Stored>};

extern constinit const Kernels CHOLFACT_KERNELS{
    front_kernels,          &CHOLFACT_SINGLE_KERNELS, widen,
    factor_signed<Scalar>,  subtract_product,         solve_back,
    vector_kernels<Scalar>, vector_kernels<float>,    leaf_forward,
    leaf_backward};
#endif

}  // namespace cholfact
