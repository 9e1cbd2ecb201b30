#include "files/text_source.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "support/text.hpp"

namespace cholfact {
namespace {

constexpr Count capacity = TextBlock::capacity;

std::string system_message() {
  return std::generic_category().message(errno);
}

TextFault unreadable() {
  return {"cannot be read: " + system_message()};
}

TextFault line_too_long() {
  return {"the line is longer than 1 MiB; is this a text file?", true};
}

/// The text up to and with its last line end.
std::string_view whole_lines(std::string_view characters) {
  return characters.substr(0, characters.rfind('\n') + 1);
}

bool is_large_file(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > capacity;
}

}  // namespace

std::string input_name(const std::string& path) {
  return path == "-" ? "standard input" : path;
}

TextSource::TextSource(const std::string& path)
    : descriptor_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) {
    const std::string cause = system_message();
    fail(ErrorKind::bad_input, input_name(path), ": cannot be opened: ", cause);
  }
  stream_.reset(gzdopen(descriptor_, "rb"));
  if (!stream_) {
    close(descriptor_);
    throw std::bad_alloc();
  }
  gzbuffer(stream_.get(), 1 << 16);
  // Standard input may stand in the middle of a file.
  offset_ = lseek(descriptor_, 0, SEEK_CUR);
  side_by_side_ = offset_ >= 0 && is_large_file(descriptor_) && gzdirect(stream_.get()) != 0;
  if (side_by_side_) end_ = std::max<Count>(offset_, lseek(descriptor_, 0, SEEK_END));
}

bool TextSource::take(TextBlock& block) {
  std::unique_lock lock(mutex_);
  if (ended_) return false;
  block.number = blocks_taken_++;
  block.text = {};
  try {
    if (side_by_side_) {
      const Count begin = offset_;
      skip_block(block.buffer.data());
      const Count size = offset_ - begin;
      lock.unlock();
      block.text = read_at(begin, size, block.buffer.data());
    } else {
      block.text = read_stream(block.buffer.data());
    }
  } catch (...) {
    block.failure = std::current_exception();
    stop();
  }
  return true;
}

std::string_view TextSource::read_stream(char* buffer) {
  const std::size_t kept = unfinished_line_.copy(buffer, capacity);
  const int count = gzread(stream_.get(), buffer + kept, capacity - kept);
  int status = Z_OK;
  gzerror(stream_.get(), &status);
  if (status == Z_ERRNO) throw unreadable();
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  if (status != Z_OK) throw TextFault{"the gzip data is damaged or cut short"};

  const std::string_view characters(buffer, kept + count);
  if (std::ssize(characters) < capacity) {
    stop();
    return characters;
  }
  const std::string_view lines = whole_lines(characters);
  if (lines.empty()) throw line_too_long();
  unfinished_line_ = characters.substr(lines.size());
  return lines;
}

void TextSource::skip_block(char* buffer) {
  if (end_ - offset_ < capacity) {
    offset_ = end_;
    return stop();
  }
  // Other threads wait meanwhile, and a glance at the end nearly always finds a line's.
  for (const Count glance : {Count{256}, capacity}) {
    const Count from = offset_ + capacity - glance;
    const std::string_view lines = whole_lines(read_at(from, glance, buffer));
    if (lines.empty()) continue;
    offset_ = from + std::ssize(lines);
    return;
  }
  throw line_too_long();
}

std::string_view TextSource::read_at(Count offset, Count size, char* buffer) const {
  for (Count done = 0; done < size;) {
    const Count count = pread(descriptor_, buffer + done, size - done, offset + done);
    if (count == 0) throw TextFault{"the file shrank while it was read"};
    if (count < 0 && errno != EINTR) throw unreadable();
    if (count > 0) done += count;
  }
  return {buffer, buffer + size};
}

}  // namespace cholfact
