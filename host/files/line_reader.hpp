#pragma once

#include <functional>
#include <string>

#include "files/lines.hpp"
#include "files/text_source.hpp"
#include "support/workers.hpp"

namespace cholfact {

/// A block of lines that one thread parses. The format says what counts as a record.
struct Passage {
  /// Rises through the file.
  Index number = 0;
  Lines lines;
  Count records_before = 0;
  Count records = 0;
};

/// Reads a text file: a line at a time at first, and then the rest on all threads.
class LineReader {
 public:
  LineReader(const std::string& path, Wanted wanted);

  [[nodiscard]] const std::string& name() const { return source_.name(); }

  /// Whether one block holds all that is left, so that threads would not pay.
  [[nodiscard]] bool is_short() const { return source_.ended(); }

  /// The next line without its end, valid until the next call; nothing at the end of the file.
  std::optional<std::string_view> next();

  /// The lines that come next, as far as one block holds them. They stay unread.
  [[nodiscard]] Lines ahead();

  /// As in TextSource.
  void expect_entries(Count entries) { source_.expect_entries(entries); }

  /// Where the reader stands, for errors.
  [[nodiscard]] const Lines& place() const { return lines_; }

  /// Is given a passage's lines and their number. Must not throw, since later passages wait for it.
  using CountRecords = Count (*)(Lines, Count);

  /// Calls parse(passage) for all the rest of the file, and returns the number of its records. Each
  /// passage is counted before it is parsed, so the parser knows its place in the file just as a
  /// serial one would. Of several exceptions, the earliest passage's is thrown.
  Count parse_rest(Workers& workers, CountRecords count_records,
                   const std::function<void(const Passage&)>& parse);

 private:
  /// Throws if the block could not be read.
  [[nodiscard]] Lines lines_of(const TextBlock& block, Count lines_before) const;
  bool take_block();

  TextSource source_;
  TextBlock block_;
  Lines lines_;
};

}  // namespace cholfact
