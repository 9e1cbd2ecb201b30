#pragma once

#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <string>
#include <system_error>

#include "cholfact/error.hpp"

// What the programs do so that an output file appears whole or not at all.
namespace cholfact::cli {

/// Throws if the file plainly cannot be written, so that no long run ends with that.
inline void check_writable(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code unknown;
  const fs::file_status status = fs::status(path, unknown);
  const auto may_write = [](const fs::path& place) { return access(place.c_str(), W_OK) == 0; };
  const bool is_replaced = !fs::exists(status) || fs::is_regular_file(status);
  const fs::path folder = fs::weakly_canonical(fs::absolute(path, unknown), unknown).parent_path();
  if (fs::is_directory(status)) {
    errno = EISDIR;
  } else if ((!fs::exists(status) || may_write(path)) &&
             (!is_replaced || unknown || may_write(folder / "."))) {
    return;
  }
  const std::string cause = std::generic_category().message(errno);
  throw Error(ErrorKind::resource, path + ": cannot be written: " + cause);
}

/// While this lives, a first request to end the process waits. Not every file system has nameless
/// files, and on the others an interrupt would leave a temporary one behind.
class HeldInterrupts {
 public:
  HeldInterrupts() {
    struct sigaction holding {};
    holding.sa_handler = [](int signal) { held = signal; };
    holding.sa_flags = SA_RESETHAND;
    for (std::size_t k = 0; k < signals.size(); ++k) {
      sigaction(signals[k], nullptr, &before_[k]);
      if (before_[k].sa_handler != SIG_IGN) sigaction(signals[k], &holding, nullptr);
    }
  }

  HeldInterrupts(const HeldInterrupts&) = delete;
  HeldInterrupts& operator=(const HeldInterrupts&) = delete;

  ~HeldInterrupts() {
    for (std::size_t k = 0; k < signals.size(); ++k) sigaction(signals[k], &before_[k], nullptr);
    if (const int signal = held.exchange(0); signal != 0) std::raise(signal);
  }

 private:
  static constexpr std::array signals{SIGHUP, SIGINT, SIGTERM};
  static inline std::atomic<int> held = 0;
  std::array<struct sigaction, signals.size()> before_{};
};

/// Runs the work, which writes the file at `path` with one of the library's writers.
template <class Work>
void write_whole(const std::string& path, const Work& work) {
  // Passing ulimit -f is then an error like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  std::error_code unknown;
  if (path == "-" || std::filesystem::is_other(path, unknown)) return work();
  const HeldInterrupts held;
  work();
}

}  // namespace cholfact::cli
