#pragma once

#include <atomic>
#include <cstdint>

namespace cholfact {

/// 1 in the process that loaded the library, and one more in the child of each fork.
std::uint32_t process_generation();

/// A mutex for what outlives a call. The child of a fork finds it free, although a thread that the
/// child lacks may have held it. What it guards must therefore be usable at any moment of a change.
class Mutex {
 public:
  bool try_lock() {
    std::uint32_t seen = holder_;
    return seen != process_generation() &&
           holder_.compare_exchange_strong(seen, process_generation());
  }

  void lock() {
    while (!try_lock()) holder_.wait(process_generation());
  }

  void unlock() {
    holder_ = 0;
    holder_.notify_one();
  }

 private:
  /// The generation of the thread that holds it, or 0.
  std::atomic<std::uint32_t> holder_ = 0;
};

}  // namespace cholfact
