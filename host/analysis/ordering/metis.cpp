#include <metis.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <future>
#include <limits>
#include <mutex>
#include <new>
#include <optional>
#include <system_error>
#include <thread>

#include "analysis/ordering/libraries.hpp"
#include "support/mutex.hpp"
#include "support/signals.hpp"
#include "support/text.hpp"

namespace cholfact {
namespace {

/// METIS seeds and draws from the C library's one random generator. While this object lives, the
/// generator runs on a state of its own, so the caller's sequence goes on undisturbed afterwards.
class BorrowedRandomState {
 public:
  BorrowedRandomState() : callers_(initstate(1, state.data(), state.size())) {}
  BorrowedRandomState(const BorrowedRandomState&) = delete;
  BorrowedRandomState& operator=(const BorrowedRandomState&) = delete;
  ~BorrowedRandomState() { setstate(callers_); }

 private:
  /// The child of a fork may go on using it.
  alignas(std::int32_t) static inline std::array<char, 128> state{};
  char* callers_;
};

/// What the program does on a signal.
class SignalAction {
 public:
  explicit SignalAction(int signal) : signal_(signal) { sigaction(signal, nullptr, &action_); }

  [[nodiscard]] bool is_in_force() const {
    return SignalAction(signal_).action_.sa_handler == action_.sa_handler;
  }
  void restore() const { sigaction(signal_, &action_, nullptr); }

 private:
  int signal_;
  struct sigaction action_ {};
};

/// METIS reports its own errors by raising SIGTERM or SIGABRT, for which it installs a handler that
/// jumps back into its call. On any other thread that crashes. At its end it reinstalls the earlier
/// handlers with signal(), which drops their flags.
///
/// Valid input raises only SIGABRT, when memory runs out. So METIS gets a thread of its own, and
/// this one puts the program's action for SIGTERM back as soon as it has been replaced.
template <class Call>
int call_sparing_signals(const Call& call) {
  const SignalAction on_abort(SIGABRT);
  const SignalAction on_term(SIGTERM);
  std::optional<BlockedSignals> blocked(std::in_place);
  std::future<int> status;
  try {
    status = std::async(std::launch::async, [&] {
      const int result = call();
      on_term.restore();
      on_abort.restore();
      return result;
    });
  } catch (const std::system_error& error) {
    fail(ErrorKind::resource, "cannot start a thread for METIS: ", error.what());
  }
  while (on_term.is_in_force() &&
         status.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    std::this_thread::yield();
  }
  on_term.restore();
  blocked.reset();
  return status.get();
}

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
  static Mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  const BorrowedRandomState random_state;
  const int status = call_sparing_signals([&] {
    return METIS_NodeND(&n, start.data(), adjacent.data(), nullptr, nullptr, order.data(),
                        position.data());
  });
  if (status == METIS_ERROR_MEMORY) throw std::bad_alloc();
  if (status != METIS_OK) fail(ErrorKind::other, "METIS failed with status ", status);
  return {order.begin(), order.end()};
}

}  // namespace cholfact
