#pragma once

#include "cholfact/cholfact.h"
#include "support/callers_arrays.hpp"
#include "support/expectations.hpp"

// For the tests of the C interface.
namespace cholfact::test {

struct DestroySolver {
  void operator()(cholfact_solver* solver) const { cholfact_destroy(solver); }
};
using CSolver = std::unique_ptr<cholfact_solver, DestroySolver>;

template <class Struct>
Struct cleared() {
  Struct result{};
  result.size = sizeof result;
  return result;
}

inline int32_t bits_of(Format format) {
  return (format.compression == Compression::rows ? CHOLFACT_CSR : CHOLFACT_CSC) |
         (format.triangle == Triangle::lower ? CHOLFACT_LOWER : 0) |
         (format.triangle == Triangle::upper ? CHOLFACT_UPPER : 0) |
         (format.base == 1 ? CHOLFACT_BASE_1 : 0);
}

inline cholfact_status analyse64(const CSolver& solver, const CallersMatrix& a) {
  const std::vector<int64_t> indices(a.indices.begin(), a.indices.end());
  return cholfact_analyse64(solver.get(), std::ssize(a.starts) - 1, a.starts.data(), indices.data(),
                            bits_of(a.format));
}

inline testing::AssertionResult fails_as(cholfact_status expected, std::string_view words,
                                         cholfact_status status) {
  const std::string_view message = cholfact_message();
  if (status == expected && message.find(words) != message.npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the status is " << status << ": " << message;
}

}  // namespace cholfact::test
