#include <fstream>
#include <iterator>

#include "fuzz/fuzzer.hpp"
#include "support/factor_files.hpp"

namespace cholfact::test {

void read_fuzzed(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes(std::istreambuf_iterator<char>(file), {});
  // Hardly any change would get past them.
  mend_checksums(bytes);
  std::ofstream(path, std::ios::binary) << bytes;
  Solver solver({.threads = 1});
  const SymmetricMatrix pattern = solver.load(path).pattern;
  require(std::ranges::is_permutation(solver.permutation(), identity_permutation(pattern.n)),
          "each row comes once");
  exercise(solver, pattern);
}

}  // namespace cholfact::test
