#include "files/text_source.hpp"

#include "files/encoding.hpp"
#include "files/spelling.hpp"
#include "support/text.hpp"

namespace cholfact {
namespace {

constexpr Count capacity = TextBlock::capacity;

TextFault line_too_long() {
  return {"the line is longer than the limit of 1 MiB", ErrorKind::resource, true};
}

void check_proportion(Count bytes, Count entries) {
  constexpr Count free_bytes = Count{256} << 20;
  constexpr Count bytes_per_entry = 256;
  if ((bytes - free_bytes) / bytes_per_entry <= entries) return;
  throw TextFault{text("the text passes the limit for a pipe or a packed file, of 256 MiB and ",
                       "256 bytes for each of its ", entries, " entries"),
                  ErrorKind::resource};
}

/// The text up to and with its last line end. A last '\r' may be the first half of one.
std::string_view whole_lines(std::string_view characters) {
  if (characters.ends_with('\r')) characters.remove_suffix(1);
  return characters.substr(0, characters.find_last_of("\r\n") + 1);
}

/// Turns each '\r' that ends a line by itself into '\n'. One before a '\n' stays, as a blank.
void mend_line_ends(char* characters, std::size_t size) {
  if (std::string_view(characters, size).find('\r') == std::string_view::npos) return;
  for (std::size_t i = 0; i + 1 < size; ++i) {
    const bool alone = (characters[i] == '\r') & (characters[i + 1] != '\n');
    characters[i] = alone ? '\n' : characters[i];
  }
  if (characters[size - 1] == '\r') characters[size - 1] = '\n';
}

}  // namespace

TextSource::TextSource(const std::string& path, Wanted wanted)
    : name_(path == "-" ? "standard input" : path) {
  try {
    open(path, wanted);
  } catch (const TextFault& fault) {
    fail(fault.kind, name_, ": ", fault.cause);
  }
}

void TextSource::open(const std::string& path, Wanted wanted) {
  stream_ = &file_.emplace(path, wanted);
  if (file_->member()) name_ += " (" + printable(*file_->member()) + ")";
  refuse_binary_formats(*stream_);
  decoded_ = decode_wide_text(*stream_);
  if (decoded_) stream_ = decoded_.get();
  offset_ = skip_byte_order_mark(*stream_);
  if (has(stream_->peek(256), '\0')) throw TextFault{"the file is binary; it must be text"};
  side_by_side_ = stream_ == &*file_ && file_->plain_size() > capacity;
}

bool TextSource::take(TextBlock& block) {
  std::unique_lock lock(mutex_);
  if (ended_) return false;
  block.number = blocks_taken_++;
  block.text = {};
  char* const buffer = block.buffer.get();
  try {
    if (side_by_side_) {
      const Count begin = offset_;
      skip_block(buffer);
      const Count size = offset_ - begin;
      lock.unlock();
      block.text = file_->read_at(begin, size, buffer);
    } else {
      block.text = read_stream(buffer);
      lock.unlock();
    }
    mend_line_ends(buffer, block.text.size());
  } catch (...) {
    block.failure = std::current_exception();
    stop();
  }
  return true;
}

std::string_view TextSource::read_stream(char* buffer) {
  check_proportion(offset_, entries_);
  const auto kept = static_cast<Count>(unfinished_line_.copy(buffer, capacity));
  const std::string_view characters(buffer, kept + stream_->read(buffer + kept, capacity - kept));
  if (std::ssize(characters) < capacity) {
    stop();
    return characters;
  }
  const std::string_view lines = whole_lines(characters);
  if (lines.empty()) throw line_too_long();
  unfinished_line_ = characters.substr(lines.size());
  offset_ += std::ssize(lines);
  return lines;
}

void TextSource::skip_block(char* buffer) {
  if (file_->plain_size() - offset_ < capacity) {
    offset_ = file_->plain_size();
    return stop();
  }
  // Other threads wait meanwhile, and a glance at the end nearly always finds a line's.
  for (const Count glance : {Count{256}, capacity}) {
    const Count from = offset_ + capacity - glance;
    const std::string_view lines = whole_lines(file_->read_at(from, glance, buffer));
    if (lines.empty()) continue;
    offset_ = from + std::ssize(lines);
    return;
  }
  throw line_too_long();
}

}  // namespace cholfact
