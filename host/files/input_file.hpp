#pragma once

#include "files/unpacked.hpp"
#include "support/descriptor.hpp"

namespace cholfact {

/// What a caller wants of a file that may hold several things.
enum class Wanted { matrix, vectors };

/// A file, or standard input for "-". A compressed one reads as what it holds, and an archive as
/// the member that is wanted. Reading that to its end checks the rest of the archive.
class InputFile : public ByteStream {
 public:
  InputFile(const std::string& path, Wanted wanted);

  /// The name of an archive's member.
  [[nodiscard]] const std::optional<std::string>& member() const { return member_; }

  /// The size of a regular file that is not packed, from where it stood when it was opened.
  /// Otherwise 0.
  [[nodiscard]] Count plain_size() const { return plain_size_; }

  /// Reads a part of such a file, apart from the stream. Threads may call at once.
  std::string_view read_at(Count offset, Count size, char* buffer) const;

 private:
  /// The file's own bytes.
  struct Raw : ByteStream {
    Count fetch(char* to, Count size) override;

    Descriptor descriptor;
  };

  Count fetch(char* to, Count size) override;
  /// Returns the name of the first file.
  std::optional<std::string> unpack();
  void find_member(std::optional<std::string> name);

  Wanted wanted_;
  Raw raw_;
  std::optional<Unpacked> decompressed_;
  std::optional<Unpacked> files_;
  std::optional<std::string> member_;
  bool has_more_files_ = false;
  /// Standard input may stand in the middle of a file.
  Count start_ = 0;
  Count plain_size_ = 0;
};

}  // namespace cholfact
