#include "files/line_reader.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

namespace cholfact {
namespace {

constexpr std::size_t longest_line = std::size_t{1} << 20;

}  // namespace

std::string input_name(const std::string& path) {
  return path == "-" ? "standard input" : path;
}

LineReader::LineReader(const std::string& path) : name_(input_name(path)), buffer_(longest_line) {
  file_.reset(path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe"));
  if (!file_) refuse("cannot be opened: ", std::generic_category().message(errno));
}

std::optional<std::string_view> LineReader::next() {
  std::size_t end = unread_.find('\n');
  while (end == std::string_view::npos && refill()) end = unread_.find('\n');
  if (unread_.empty()) return std::nullopt;
  const std::string_view line = unread_.substr(0, end);
  unread_.remove_prefix(std::min(line.size() + 1, unread_.size()));
  ++line_;
  return line;
}

bool LineReader::refill() {
  const std::size_t kept = unread_.size();
  if (kept == buffer_.size()) {
    ++line_;
    refuse("the line is longer than 1 MiB; is this a text file?");
  }
  if (kept > 0) std::memmove(buffer_.data(), unread_.data(), kept);
  const int count = gzread(file_.get(), &buffer_[kept], buffer_.size() - kept);
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) refuse("cannot be read: ", std::generic_category().message(errno));
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  if (status != Z_OK) refuse("the gzip data is damaged or cut short");
  unread_ = {buffer_.data(), kept + count};
  return count > 0;
}

}  // namespace cholfact
