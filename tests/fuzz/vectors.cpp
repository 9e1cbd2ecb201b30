#include "fuzz/fuzzer.hpp"
#include "support/checks.hpp"

namespace cholfact::test {

void read_fuzzed(const std::string& path) {
  const DenseMatrix b = read_vectors(path, fuzzed_order, 1);
  require(b.rows == fuzzed_order && b.columns > 0, "there are vectors of the matrix's order");
  require(std::ssize(b.values) == Count{b.rows} * b.columns, "the values fill the shape");
  require(find_non_finite(b.values) < 0, "the values are finite");
}

}  // namespace cholfact::test
