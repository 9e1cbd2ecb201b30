#pragma once

#include <span>

#include "cholfact/solver.hpp"
#include "support/values.hpp"
#include "support/view.hpp"

// Checks of what callers hand in. Each throws a bad-input error that names the first fault.
namespace cholfact {

void check_threads(int threads);
void check_options(const Options& options);

/// Checks the offsets of compressed columns or rows. `name` is the array's, for the message.
void check_starts(const char* name, Indices starts, Count entries, int base = 0);

/// The threads are as Options::threads counts them.
void check_pattern(const SymmetricMatrix& a, int threads = 1);

/// Checks the pattern, and that every entry has a value.
void check_matrix(const SymmetricMatrix& a, int threads = 1);

/// Checks that there is a value for each of the analysed pattern's entries, and a finite shift.
void check_values(const Values& values, Count entries);

/// Checks that `x` has n rows and as many values as its shape says.
void check_vectors(const DenseMatrix& x, Index n);

/// The same for solutions and their right-hand sides, which must be as many.
void check_vector_pair(const DenseMatrix& x, const DenseMatrix& b, Index n);

/// Checks that each of the numbers `base` to `base + n - 1` comes once.
void check_permutation(std::span<const Index> permutation, Index n, Index base = 0);

/// Checks that b and x hold the same number of columns of n rows, and returns that number.
Index count_columns(std::span<const Scalar> b, std::span<const Scalar> x, Index n);

/// Checks that the system is known, and that b and x are the same number of columns of n rows.
void check_system(System system, ConstVectors b, ConstVectors x, Index n);

/// Checks that every value is finite. The vectors are the matrix's rows from `first_row` on.
void check_right_hand_sides(ConstView b, Index first_row = 0);

/// The same for a solution, whose overflow is an error of the kind `other`.
void check_solutions(ConstView x, Index first_row = 0);

/// The index of the first value that is NaN or infinite, or -1.
Count find_non_finite(std::span<const Scalar> values);

/// For a value that may have come from C.
void check_memory(Memory memory);

}  // namespace cholfact
