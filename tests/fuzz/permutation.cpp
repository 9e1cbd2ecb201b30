#include <algorithm>

#include "fuzz/fuzzer.hpp"

namespace cholfact::test {

void read_fuzzed(const std::string& path) {
  const std::vector<Index> rows{0, 1, 2};
  require(std::ranges::is_permutation(read_permutation(path, fuzzed_order), rows),
          "each row comes once");
}

}  // namespace cholfact::test
