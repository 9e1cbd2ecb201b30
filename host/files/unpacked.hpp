#pragma once

#include <archive.h>

#include <exception>
#include <memory>
#include <optional>

#include "files/byte_stream.hpp"

namespace cholfact {

/// What libarchive finds within another stream, which must outlive it: the data without its
/// compression, or an archive's files in turn. Anything else passes unchanged, as one file.
class Unpacked : public ByteStream {
 public:
  enum class Layer { compression, archive };

  Unpacked(ByteStream& packed, Layer layer);

  /// Moves to the next regular file, and returns its name. Call it before reading.
  std::optional<std::string> next_file();

  /// Whether there is nothing to unpack, as the first `next_file` has found.
  [[nodiscard]] bool is_plain() const;

 private:
  Count fetch(char* to, Count size) override;
  static la_ssize_t supply(archive* reader, void* self, const void** block) noexcept;
  void check(bool has_failed) const;
  [[nodiscard]] bool gzip_checksum_fails() const;

  ByteStream& packed_;
  Layer layer_;
  std::unique_ptr<archive, decltype(&archive_read_free)> reader_;
  /// What `packed_` has thrown, which must not pass through libarchive.
  std::exception_ptr failure_;
  bool is_at_end_ = true;

  /// The latest block that was supplied, after the end of the one before it.
  std::string window_;
  Count supplied_ = 0;
  /// Whether the start of a gzip member occurs after the first byte.
  bool may_have_members_ = false;
  unsigned long checksum_ = 0;
  Count delivered_ = 0;
};

}  // namespace cholfact
