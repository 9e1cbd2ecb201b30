#include "analysis/input/fingerprint.hpp"

#include "support/buckets.hpp"
#include "support/checks.hpp"
#include "support/scramble.hpp"
#include "support/text.hpp"

namespace cholfact {
namespace {

/// Calls visit(j, hash) for each column, on any of the threads.
template <class Visit>
void for_each_hash(std::span<const Count> starts, std::span<const Index> indices, int threads,
                   const Visit& visit) {
  Workers workers(threads);
  const std::vector<Range> ranges = balanced_ranges(starts, workers.count());
  workers.for_each(static_cast<Index>(ranges.size()), [&](Index r) {
    for (Index j = ranges[r].begin; j < ranges[r].end; ++j) {
      std::uint64_t hash = 0;
      for (Count p = starts[j]; p < starts[j + 1]; ++p) {
        const auto place = static_cast<std::uint64_t>(p - starts[j]);
        hash += scramble(place << 32 | static_cast<std::uint32_t>(indices[p]));
      }
      visit(j, hash);
    }
  });
}

}  // namespace

Fingerprint::Fingerprint(std::span<const Count> starts, std::span<const Index> indices, int threads)
    : hashes_(starts.size() - 1), threads_(threads) {
  for_each_hash(starts, indices, threads, [&](Index j, std::uint64_t hash) { hashes_[j] = hash; });
}

void Fingerprint::check(std::span<const Count> starts, std::span<const Index> indices,
                        const char* line, Index first) const {
  const auto refuse = [](const auto&... change) {
    fail(ErrorKind::bad_input, "the pattern is not the analysed one: ", change...,
         "; analyse it first");
  };
  check_starts("the offsets", starts, std::ssize(indices));
  if (starts.size() - 1 != hashes_.size()) {
    refuse("it has ", starts.size() - 1, " ", line, "s in place of ", hashes_.size());
  }
  for_each_hash(starts, indices, threads_, [&](Index j, std::uint64_t hash) {
    if (hash != hashes_[j]) refuse(line, " ", numbered(first + j), " differs");
  });
}

}  // namespace cholfact
