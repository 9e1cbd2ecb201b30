#include "files/entries.hpp"

#include <bit>
#include <numeric>

namespace cholfact {
namespace {

/// How many bits the numbers below `size` need.
int bits_below(Count size) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(std::max<Count>(size, 1) - 1)));
}

/// A stripe should be sorted within the cache, but a batch's share of it should not be tiny.
int stripe_width_bits(Index size, Count entries) {
  constexpr Count entries_in_cache = 1 << 14;
  constexpr Count most_stripes = 1 << 10;
  constexpr int most_bits = 30;
  const Count stripes = std::clamp<Count>(entries / entries_in_cache, 1, most_stripes);
  return std::min(bits_below(divide_up<Count>(size, stripes)), most_bits);
}

/// A stable counting sort by a key below `keys`. Leaves where each key starts, and the end.
template <class Key>
void distribute(std::span<const Entry> from, Entry* to, Index keys, std::vector<Count>& start,
                const Key key) {
  start.assign(keys + 2, 0);
  for (const Entry& entry : from) ++start[key(entry) + 2];
  std::partial_sum(start.begin(), start.end(), start.begin());
  for (const Entry& entry : from) to[start[key(entry) + 1]++] = entry;
  start.pop_back();
}

/// Numbers the places of the lower triangle by columns.
Count place_of(const Entry& entry, int row_bits) {
  return Count{entry.lower_column()} << row_bits | entry.lower_row();
}

}  // namespace

void resize_scratch(Array<Entry>& scratch, Count size) {
  scratch.clear();
  scratch.reserve(Count{1} << bits_below(size));
  scratch.resize(size);
}

Entry* Entries::Slabs::take(Count size) {
  if (size > std::ssize(free_)) {
    // Slabs double from 2 to 32 MiB, so that little is wasted on small files or on large ones.
    const Count usual = Count{1} << (17 + std::min<Count>(std::ssize(slabs_), 4));
    free_ = slabs_.emplace_back(std::max(size, usual));
  }
  Entry* const taken = free_.data();
  free_ = free_.subspan(size);
  return taken;
}

Entries::Entries(Index rows, Index columns, Count expected, const Workers& workers)
    : all_{0, rows},
      is_square_(rows == columns),
      width_bits_(stripe_width_bits(rows, expected)),
      slabs_of_workers_(workers),
      sort_spaces_(workers) {}

void Entries::add(Index number, std::span<const Entry> batch) {
  if (batch.empty()) return;
  Batch grouped{slabs_of_workers_.own().take(std::ssize(batch)), {}};
  distribute(batch, grouped.entries, stripe_count(), grouped.stripe_start,
             [is_square = is_square_, bits = width_bits_](const Entry& entry) {
               return (is_square ? entry.lower_column() : entry.row) >> bits;
             });
  const std::lock_guard lock(mutex_);
  if (number >= std::ssize(batches_)) batches_.resize(number + 1);
  batches_[number] = std::move(grouped);
}

bool Entries::is_sorted(Index stripe) const {
  const int row_bits = bits_below(all_.size());
  Count previous = 0;
  for (const Batch& batch : batches_) {
    for (const Entry& entry : batch.run(stripe)) {
      const Count place = place_of(entry, row_bits);
      if (place < previous) return false;
      previous = place;
    }
  }
  return true;
}

void Entries::sort(Index stripe) {
  if (is_sorted(stripe)) return;
  SortSpace& space = sort_spaces_.own();
  Count size = 0;
  for (const Batch& batch : batches_) size += std::ssize(batch.run(stripe));
  resize_scratch(space.from, size);
  resize_scratch(space.to, size);
  Entry* end = space.from.data();
  for (const Batch& batch : batches_) end = std::ranges::copy(batch.run(stripe), end).out;

  // A radix sort, of the bits in which the stripe's places can differ.
  constexpr int most_digit_bits = 11;
  const int row_bits = bits_below(all_.size());
  const int bits = row_bits + width_bits_;
  const int digit_bits = divide_up(bits, divide_up(bits, most_digit_bits));
  const Index digits = Index{1} << digit_bits;
  for (int shift = 0; shift < bits; shift += digit_bits) {
    distribute(space.from, space.to.data(), digits, space.digit_start, [=](const Entry& entry) {
      return place_of(entry, row_bits) >> shift & (digits - 1);
    });
    space.from.swap(space.to);
  }

  const Entry* sorted = space.from.data();
  for (const Batch& batch : batches_) {
    const std::span<Entry> run = batch.run(stripe);
    std::copy_n(sorted, run.size(), run.begin());
    sorted += run.size();
  }
}

}  // namespace cholfact
