#include "console.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <system_error>

namespace cholfact::cli {
namespace {

using namespace std::chrono_literals;

/// A job that the shell has put in the background would write over the user's typing.
bool is_in_background() {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

}  // namespace

Console::Progress Console::choose(bool asked) {
  const char* const terminal = std::getenv("TERM");
  const bool is_dumb = terminal != nullptr && std::string_view(terminal) == "dumb";
  if (isatty(STDERR_FILENO) != 0) return is_dumb ? Progress::lines : Progress::in_place;
  return asked ? Progress::lines : Progress::none;
}

Console::Console(Progress progress) : progress_(progress) {
  if (progress == Progress::none) return;
  try {
    ticker_ = std::thread([this] { tick(); });
  } catch (const std::system_error&) {
    progress_ = Progress::none;  // the run may still succeed without another thread
  }
}

void Console::end_progress() {
  if (!ticker_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    ended_ = true;
    erase();
  }
  ending_.notify_one();
  ticker_.join();
}

void Console::warn(const std::string& text) {
  warnings_.push_back(text);
  const std::lock_guard lock(mutex_);
  erase();
  std::fprintf(stderr, "cholfact: warning: %s\n", text.c_str());
}

void Console::tick() {
  const Clock::time_point start = Clock::now();
  const char* last_stage = nullptr;
  Clock::time_point last_time;
  std::unique_lock lock(mutex_);
  for (auto pause = 1000ms; !ending_.wait_for(lock, pause, [&] { return ended_; }); pause = 250ms) {
    const char* const stage = stage_;
    const Clock::time_point now = Clock::now();
    const bool is_due = progress_ == Progress::in_place
                            ? !is_in_background()
                            : stage != last_stage || now - last_time >= 10s;
    if (!is_due) continue;
    show(stage, now - start);
    last_stage = stage;
    last_time = now;
  }
}

void Console::show(const char* stage, Clock::duration elapsed) {
  const auto seconds = static_cast<long>(elapsed / 1s);
  const double share = share_;
  is_drawn_ = progress_ == Progress::in_place;
  const char* const start = is_drawn_ ? "\r" : "";
  const char* const end = is_drawn_ ? "\033[K" : "\n";
  if (share == unknown) {
    std::fprintf(stderr, "%scholfact: %ld s, %s%s", start, seconds, stage, end);
  } else {
    std::fprintf(stderr, "%scholfact: %ld s, %s %d%%%s", start, seconds, stage,
                 static_cast<int>(100 * share), end);
  }
}

void Console::erase() {
  if (is_drawn_) std::fputs("\r\033[K", stderr);
  is_drawn_ = false;
}

}  // namespace cholfact::cli
