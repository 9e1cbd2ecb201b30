#include <cmath>

#include "fuzz/fuzzer.hpp"
#include "support/checks.hpp"

namespace cholfact::test {

void read_fuzzed(const std::string& path) {
  ReadOptions options{.allow_pattern = true, .mirror = true, .threads = 1};
  options.warn = [](const std::string& warning) {
    require(!warning.empty(), "a warning has words");
  };
  options.on_size = [](Index n, Count /*entries*/) {
    // Between these, a few bytes make a matrix that is valid but slow.
    if (n > 2000 && n <= 1 << 22) throw Error(ErrorKind::resource, "too slow");
  };
  const SymmetricMatrix a = read_matrix(path, options);
  require(find_non_finite(a.values) < 0, "the values are finite");

  try {
    Solver solver({.threads = 1, .permutation = {}});
    solver.analyse(a);
    if (a.values.size() != a.rows.size())
      return require(a.values.empty(), "a pattern has no values");
    solver.factorize(a.values);
    require(std::isfinite(solver.logdet()), "a factor has a determinant");
  } catch (const Error& error) {
    require(error.kind() == ErrorKind::not_positive_definite, "the solver takes what was read");
  }
}

}  // namespace cholfact::test
