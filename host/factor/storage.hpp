#pragma once

#include <cstring>
#include <span>

#include "cholfact/types.hpp"
#include "support/arithmetic.hpp"

namespace cholfact {

/// How a factor holds L. Floats are those of A scaled to an even diagonal, by powers of two. That
/// is the factor's own affair: it takes and gives the doubles of A itself, and sweeps in doubles.
enum class Storage { doubles, floats };

/// Returns work(real), whose argument is a Scalar or a float.
template <class Work>
decltype(auto) with_real(Storage storage, const Work& work) {
  return storage == Storage::floats ? work(float{}) : work(Scalar{});
}

/// The entries that take the room of a Scalar.
constexpr Count packing_of(Storage storage) {
  return storage == Storage::floats ? 2 : 1;
}

/// The scalars that hold so many entries.
constexpr Count in_scalars(Storage storage, Count entries) {
  return divide_up(entries, packing_of(storage));
}

/// The array starts with a float for each of its items, which they become.
inline void widen_in_place(std::span<Scalar> items) {
  for (std::size_t i = items.size(); i-- > 0;) {
    float narrow = 0;
    std::memcpy(&narrow, std::as_bytes(items).data() + i * sizeof narrow, sizeof narrow);
    items[i] = narrow;
  }
}

}  // namespace cholfact
