#include <metis.h>

#include <array>
#include <cstdlib>
#include <limits>
#include <mutex>
#include <new>

#include "analysis/ordering/libraries.hpp"
#include "support/text.hpp"

namespace cholfact {
namespace {

/// METIS seeds and draws from the C library's one random generator. While this object lives, the
/// generator runs on a state of its own, so the caller's sequence goes on undisturbed afterwards.
class BorrowedRandomState {
 public:
  BorrowedRandomState() : callers_(initstate(1, state_.data(), state_.size())) {}
  BorrowedRandomState(const BorrowedRandomState&) = delete;
  BorrowedRandomState& operator=(const BorrowedRandomState&) = delete;
  ~BorrowedRandomState() { setstate(callers_); }

 private:
  alignas(std::int32_t) std::array<char, 128> state_{};
  char* callers_;
};

}  // namespace

Permutation metis_ordering(const Graph& graph) {
  if (graph.adjacent.empty()) return identity_permutation(graph.n());
  if (graph.arcs > std::numeric_limits<idx_t>::max()) {
    fail(ErrorKind::resource, "METIS takes at most ", std::numeric_limits<idx_t>::max(),
         " off-diagonal entries, and the matrix has ", graph.arcs, "; choose another ordering");
  }
  idx_t n = graph.n();
  std::vector<idx_t> start(graph.n() + 1, static_cast<idx_t>(graph.arcs));
  for (Index v = 0; v < graph.n(); ++v) start[v] = static_cast<idx_t>(graph.vertices[v].first);
  std::vector<idx_t> adjacent(graph.adjacent.begin(), graph.adjacent.end());
  std::vector<idx_t> order(n);
  std::vector<idx_t> position(n);

  // Concurrent calls of METIS would share the C library's generator, and would not repeat.
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  const BorrowedRandomState random_state;
  const int status = METIS_NodeND(&n, start.data(), adjacent.data(), nullptr, nullptr, order.data(),
                                  position.data());
  if (status == METIS_ERROR_MEMORY) throw std::bad_alloc();
  if (status != METIS_OK) fail(ErrorKind::other, "METIS failed with status ", status);
  return {order.begin(), order.end()};
}

}  // namespace cholfact
