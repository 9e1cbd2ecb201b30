#pragma once

#include "algorithms/symmetric_operator.hpp"

// The sizes of A's rows, for a signed factorization and its solves. All are collective, and their
// arrays go by this process's rows.
namespace cholfact {

/// The 1-norms, but 1 for a row of zeros. `diagonal` is that of `copy_diagonal`.
void find_row_norms(SymmetricOperator& a, std::span<const Scalar> diagonal,
                    std::span<Scalar> scratch, std::span<Scalar> norms);

/// The guides that accel_values describes. The signs may be empty.
void find_guides(const Processes& processes, SymmetricOperator& a,
                 std::span<const std::int8_t> signs, std::span<Scalar> guides);

}  // namespace cholfact
