#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>

#include "files/input_file.hpp"

namespace cholfact {

/// As many whole lines as fit the buffer. Each ends in '\n', except perhaps a file's last.
struct TextBlock {
  static constexpr Count capacity = Count{1} << 20;

  std::unique_ptr<char[]> buffer = std::make_unique_for_overwrite<char[]>(capacity);
  /// Its place among the file's blocks, from 0.
  Index number = 0;
  std::string_view text;
  /// A TextFault or a lack of memory, in place of the text.
  std::exception_ptr failure;
};

/// Cuts the text of a file into blocks, after undoing any packing and wide encoding. Several
/// threads may take blocks at once. They read a plain file side by side, and take turns at
/// anything else.
class TextSource {
 public:
  /// The path "-" is standard input.
  TextSource(const std::string& path, Wanted wanted);

  /// For messages. It includes an archive's member.
  [[nodiscard]] const std::string& name() const { return name_; }

  /// Fills in the next block, or returns false if there is none. Does not throw.
  bool take(TextBlock& block);

  /// Gives out no more blocks.
  void stop() { ended_ = true; }

  [[nodiscard]] bool ended() const { return ended_; }

  /// A pipe or a compressed file could go on without end, so its text must stay in proportion to
  /// the entries that it is to hold. Call while no thread takes blocks.
  void expect_entries(Count entries) { entries_ = entries; }

 private:
  void open(const std::string& path, Wanted wanted);
  std::string_view read_stream(char* buffer);
  /// Moves `offset_` past the next block of a plain file. The buffer is scratch.
  void skip_block(char* buffer);

  std::string name_;
  std::optional<InputFile> file_;
  std::unique_ptr<ByteStream> decoded_;
  /// The last of those two that exists.
  ByteStream* stream_ = nullptr;
  bool side_by_side_ = false;
  Count entries_ = 0;
  std::atomic<bool> ended_ = false;

  std::mutex mutex_;
  Index blocks_taken_ = 0;
  /// What was read from the stream after the last block's end.
  std::string unfinished_line_;
  /// Where the text starts that no block has yet.
  Count offset_ = 0;
};

}  // namespace cholfact
