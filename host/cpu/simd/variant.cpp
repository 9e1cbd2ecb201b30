// Compiled once for each instruction set, and always optimized. Every kernel is flattened, so no
// inline function of another header is emitted here. The linker might otherwise give that copy to
// callers on a processor that cannot run it.

#include "cpu/simd/block_kernels.hpp"
#include "cpu/simd/column_kernels.hpp"
#include "cpu/simd/leaf_kernels.hpp"
#include "cpu/simd/vector_kernels.hpp"

namespace cholfact {

using namespace CHOLFACT_VARIANT;

extern const Kernels CHOLFACT_KERNELS{.subtract_outer = subtract_outer,
                                      .cholesky = cholesky,
                                      .factor_signed = factor_signed,
                                      .solve_right = solve_right,
                                      .extend_add = extend_add,
                                      .subtract_product = subtract_product,
                                      .solve_back = solve_back,
                                      .vector_forward = vector_forward,
                                      .vector_solve_forward = vector_solve_forward,
                                      .vector_backward = vector_backward,
                                      .vector_solve_backward = vector_solve_backward,
                                      .fold = fold,
                                      .leaf_forward = leaf_forward,
                                      .leaf_backward = leaf_backward,
                                      .columns_forward = columns_forward,
                                      .columns_backward = columns_backward};

}  // namespace cholfact
