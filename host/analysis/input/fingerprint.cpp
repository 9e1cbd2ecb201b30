#include "analysis/input/fingerprint.hpp"

#include <cstring>

#include "support/buckets.hpp"
#include "support/checks.hpp"
#include "support/scramble.hpp"
#include "support/text.hpp"

namespace cholfact {
namespace {

/// Both halves of the product, so that each bit depends on all of both numbers.
std::uint64_t mix(std::uint64_t a, std::uint64_t b) {
  __extension__ using Wide = unsigned __int128;
  const Wide product = Wide{a} * b;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
}

/// One product takes in four indices. No valid pair of them cancels the key, whose top bit is set.
std::uint64_t hash_of(std::span<const Index> line) {
  constexpr std::uint64_t key = scramble(0) | std::uint64_t{1} << 63;
  std::uint64_t hash = key + line.size();
  for (; line.size() >= 4; line = line.subspan(4)) {
    std::uint64_t pairs[2];
    std::memcpy(pairs, line.data(), sizeof pairs);
    hash = mix(hash ^ pairs[0], key ^ pairs[1]);
  }
  for (const Index i : line) hash = mix(hash ^ static_cast<std::uint32_t>(i), key);
  return hash;
}

/// Calls visit(j, hash) for each column, on any of the threads.
template <class Visit>
void for_each_hash(std::span<const Count> starts, std::span<const Index> indices, int threads,
                   const Visit& visit) {
  Workers workers(threads);
  const std::vector<Range> ranges = balanced_ranges(starts, workers.count());
  workers.for_each(static_cast<Index>(ranges.size()), [&](Index r) {
    for (Index j = ranges[r].begin; j < ranges[r].end; ++j) {
      visit(j, hash_of(indices.subspan(starts[j], starts[j + 1] - starts[j])));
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
