#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cholfact/matrix.hpp"

// Readers take Matrix Market, Harwell-Boeing and Rutherford-Boeing files and tables of numbers,
// plain, compressed or in an archive; the path "-" is standard input. Writers replace a file whole
// or leave it untouched; the path "-" is standard output.
namespace cholfact {

/// Hears of oddities that do not stop the reading. May be empty.
using Warn = std::function<void(const std::string&)>;

struct ReadOptions {
  /// Accept a file without values; the matrix then has none.
  bool allow_pattern = false;
  /// Take a `general` file that stores one triangle as symmetric.
  bool mirror = false;
  Warn warn = nullptr;
  /// The most threads to use. 0 is one for each core that the process may use. The result and the
  /// errors do not depend on it.
  int threads = 0;
  /// Hears the numbers of rows and of stored entries that the header declares, on the calling
  /// thread and before the entries are parsed. The file may yet be refused. May be empty.
  std::function<void(Index n, Count entries)> on_size = nullptr;
};

/// Reads a real symmetric matrix. Duplicates are summed and an upper triangle is mirrored.
CHOLFACT_API SymmetricMatrix read_matrix(const std::string& path, const ReadOptions& options = {});

/// Reads right-hand sides for a matrix of order n, from such a file or from plain columns of
/// numbers. `threads` is as in ReadOptions.
CHOLFACT_API DenseMatrix read_vectors(const std::string& path, Index n, int threads = 0,
                                      const Warn& warn = nullptr);

/// Reads the n rows of a matrix in their order of elimination: whole numbers counted from 1 (or
/// from 0, if 0 is among them), bare or as a Matrix Market array. The result counts from 0.
CHOLFACT_API std::vector<Index> read_permutation(const std::string& path, Index n);

/// Reads some of the n rows likewise, counted from 1. The result counts from 0.
CHOLFACT_API std::vector<Index> read_rows(const std::string& path, Index n);

/// Writes a symmetric coordinate file, with the digits that read back exactly.
CHOLFACT_API void write_matrix(const std::string& path, const SymmetricMatrix& a);

/// Writes an array file, with the digits that read back exactly.
CHOLFACT_API void write_vectors(const std::string& path, const DenseMatrix& x);

}  // namespace cholfact
