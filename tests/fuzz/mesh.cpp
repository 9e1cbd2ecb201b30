#include "fuzz/fuzzer.hpp"
#include "generators.hpp"
#include "support/checks.hpp"

namespace cholfact::test {

void read_fuzzed(const std::string& path) {
  const SymmetricMatrix a = matrices::generate("mesh:" + path);
  require(std::ssize(a.column_start) == a.n + 1, "every column has its start");
  require(find_non_finite(a.values) < 0, "the values are finite");
}

}  // namespace cholfact::test
