#include <sys/resource.h>

#include <csignal>

#include "generators.hpp"
#include "support/callers_arrays.hpp"
#include "support/expectations.hpp"
#include "support/factor_files.hpp"
#include "support/scratch.hpp"
#include "support/signed_problems.hpp"
#include "support/text.hpp"

namespace cholfact::test {
namespace {

std::string bytes_in(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string frozen(const char* name) {
  return text(CHOLFACT_FORMAT_1, "/", name, ".cholfact");
}

class FactorFiles : public testing::Test {
 protected:
  testing::AssertionResult refuses(const std::string& words, const std::string& bytes) {
    return fails_with(ErrorKind::bad_input, words, [&] { solver_.load(scratch_.file(bytes)); });
  }

  Scratch scratch_;
  Solver solver_{{.threads = 1}};
  /// It has every section.
  const std::string whole_ = bytes_in(frozen("indefinite"));
};

// tests/compatibility/format-1/README.md says what these hold.
TEST_F(FactorFiles, ThoseOfFormat1Open) {
  const SymmetricMatrix a = matrices::generate("laplace2d:7");
  EXPECT_EQ(solver_.load(frozen("spd"), a).pattern.rows, a.rows);
  EXPECT_TRUE(solves(solver_, a));
  EXPECT_NEAR(solver_.logdet(), reference_logdet(a), 1e-12);
  EXPECT_TRUE(is_factor_of(solver_.l(), a, solver_.permutation()));

  solver_.load(frozen("analysis"));
  solver_.refactorize(a);
  EXPECT_TRUE(solves(solver_, a));

  const SymmetricMatrix kkt = assembled(3, {{0, 0, 4}, {2, 0, 1}, {1, 1, 3}, {2, 1, 2}, {2, 2, 0}});
  EXPECT_EQ(solver_.load(frozen("indefinite"), kkt).signs, (std::vector{1, 1, -1}));
  EXPECT_EQ(solver_.permutation(), (std::vector{1, 0, 2}));
  EXPECT_NEAR(solver_.logdet(), std::log(5 * 4 * 1.7), 1e-14);
  EXPECT_EQ(solver_.inertia().negative, 1);
  EXPECT_LE(relative_difference(solver_.solve({3, 1, {6, 6, 2.5}}).values, {1, 1, 1}), 1e-15);

  solver_.load(frozen("semidefinite"));
  EXPECT_EQ(solver_.inertia().zero, 1);
  EXPECT_NEAR(std::abs(solver_.null_space().values.at(5)), 0.25, 1e-14);
}

TEST_F(FactorFiles, EveryChangedBitAndEveryCutIsRefused) {
  for (std::size_t k = 0; k < whole_.size(); ++k) {
    SCOPED_TRACE(k);
    std::string changed = whole_;
    changed[k] = static_cast<char>(changed[k] ^ 1 << k % 8);
    const bool is_later = k > 8 && k < 12;
    EXPECT_TRUE(refuses(k < 8      ? "not a factor file"
                        : is_later ? "a later release"
                                   : "damaged",
                        changed));
    EXPECT_TRUE(refuses("cut short", whole_.substr(0, k)));
  }
  EXPECT_TRUE(refuses("past its end", whole_ + '\n'));
  EXPECT_TRUE(refuses("not a factor file", "%%MatrixMarket"));
  EXPECT_TRUE(fails_with(ErrorKind::bad_input, "No such file",
                         [&] { solver_.load(scratch_.path("none")); }));
  EXPECT_TRUE(
      fails_with(ErrorKind::bad_input, "regular file", [&] { solver_.load(scratch_.path("")); }));
}

TEST_F(FactorFiles, WrongIndicesUnderRightChecksumsAreRefusedOrHarmless) {
  Random random(1);
  for (const char* name : {"spd", "indefinite", "semidefinite", "analysis"}) {
    const std::string original = bytes_in(frozen(name));
    const std::size_t words = std::min<std::size_t>(original.size(), 1500) / 4;
    int refused = 0;
    for (int round = 0; round < 400; ++round) {
      std::string bytes = original;
      const auto word = static_cast<std::int32_t>(round % 4 == 0 ? random() : random() % 52 - 2);
      std::memcpy(&bytes[4 * (random() % words)], &word, 4);
      mend_checksums(bytes);
      try {
        exercise(solver_, solver_.load(scratch_.file(bytes)).pattern);
      } catch (const Error& error) {
        EXPECT_EQ(error.kind(), ErrorKind::bad_input) << error.what();
        ++refused;
      }
    }
    EXPECT_GT(refused, 100) << name;
  }
}

TEST_F(FactorFiles, OneThatCannotBeWrittenLeavesTheOldOne) {
  const Solver large = factored(matrices::generate("laplace2d:40"), {});
  const std::string path = scratch_.file(whole_);
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{100'000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const auto is_refused =
      fails_with(ErrorKind::resource, "cannot be written", [&] { large.save(path); });
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_TRUE(is_refused);
  EXPECT_EQ(bytes_in(path), whole_);
}

TEST_F(FactorFiles, TheBytesDoNotDependOnTheThreads) {
  const SymmetricMatrix a = matrices::generate("laplace3d:20");
  factored(a, {.threads = 1}).save(scratch_.path("one"));
  factored(a, {.threads = 3}).save(scratch_.path("three"));
  EXPECT_TRUE(bytes_in(scratch_.path("one")) == bytes_in(scratch_.path("three")));
}

}  // namespace
}  // namespace cholfact::test
