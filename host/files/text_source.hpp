#pragma once

#include <zlib.h>

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "cholfact/types.hpp"
#include "support/array.hpp"

namespace cholfact {

/// How messages name the input at `path`.
std::string input_name(const std::string& path);

/// Why a file's text ends early. The source does not count lines, so its reader words the error.
struct TextFault {
  std::string cause;
  /// Whether the line after those that were delivered is to blame.
  bool in_next_line = false;
};

/// As many whole lines as fit the buffer. The last line of a file may lack its end.
struct TextBlock {
  static constexpr Count capacity = Count{1} << 20;

  Array<char> buffer = Array<char>(capacity);
  /// Its place among the file's blocks, from 0.
  Index number = 0;
  std::string_view text;
  /// A TextFault or a lack of memory, in place of the text.
  std::exception_ptr failure;
};

/// Cuts a plain or gzipped file, or standard input for "-", into blocks. Several threads may take
/// blocks at once. They read a plain file side by side, and take turns at anything else.
class TextSource {
 public:
  explicit TextSource(const std::string& path);

  /// Fills in the next block, or returns false if there is none. Does not throw.
  bool take(TextBlock& block);

  /// Gives out no more blocks.
  void stop() { ended_ = true; }

  [[nodiscard]] bool ended() const { return ended_; }

 private:
  std::string_view read_stream(char* buffer);
  /// Moves `offset_` past the next block of a plain file. The buffer is scratch.
  void skip_block(char* buffer);
  std::string_view read_at(Count offset, Count size, char* buffer) const;

  struct Close {
    void operator()(gzFile file) const { gzclose(file); }
  };

  int descriptor_;
  /// Owns the descriptor.
  std::unique_ptr<gzFile_s, Close> stream_;
  bool side_by_side_ = false;
  std::atomic<bool> ended_ = false;

  std::mutex mutex_;
  Index blocks_taken_ = 0;
  /// What was read from the stream after the last block's end.
  std::string unfinished_line_;
  /// The part of a plain file that no block has yet.
  Count offset_ = 0;
  Count end_ = 0;
};

}  // namespace cholfact
