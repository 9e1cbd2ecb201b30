#include <gtest/gtest.h>

#include "cholmod_support.hpp"
#include "generators.hpp"
#include "support/problems.hpp"

namespace cholfact::test {
namespace {

TEST(Cholmod, CountsTheSameFillUnderTheSamePermutation) {
  std::vector<Problem> problems = small_problems();
  for (const char* spec : {"laplace2d:150", "laplace3d:22", "solid:7,6,5"}) {
    problems.push_back({spec, matrices::generate(spec)});
  }
  for (const auto& [name, a] : problems) {
    if (a.n == 0) continue;
    for (const Ordering method :
         {Ordering::natural, Ordering::amd, Ordering::metis, Ordering::nd}) {
      const Elimination ours = ordering_of(a, method, 3).elimination;
      const Permutation used = tree_of(a, method, 3).permutation;
      bench::Cholmod cholmod;
      cholmod.analyse(a, {used.begin(), used.end()});
      EXPECT_EQ(ours.nnz_l, cholmod.nnz_l()) << name;
      EXPECT_EQ(ours.flops, cholmod.flops()) << name;
    }
  }
}

}  // namespace
}  // namespace cholfact::test
