#pragma once

#include <zlib.h>

#include <memory>

#include "files/byte_stream.hpp"
#include "support/descriptor.hpp"

namespace cholfact {

/// A file, or standard input for "-". If it is gzipped, it reads as what it holds.
class InputFile : public ByteStream {
 public:
  explicit InputFile(const std::string& path);

  /// The size of a regular file that is not gzipped, from where it stood when it was opened.
  /// Otherwise 0.
  [[nodiscard]] Count plain_size() const { return plain_size_; }

  /// Reads a part of such a file, apart from the stream. Threads may call at once.
  std::string_view read_at(Count offset, Count size, char* buffer) const;

 private:
  /// The file's own bytes.
  class Raw : public ByteStream {
   public:
    explicit Raw(const std::string& path);

    Descriptor descriptor;

   private:
    Count fetch(char* to, Count size) override;
  };

  /// zlib's own reader loses data if a signal interrupts it.
  struct Inflater {
    Inflater();
    Inflater(const Inflater&) = delete;
    Inflater& operator=(const Inflater&) = delete;
    ~Inflater() { inflateEnd(&state); }

    z_stream state{};
    bool has_ended = false;
  };

  Count fetch(char* to, Count size) override;
  [[nodiscard]] bool is_at_gzip_member() { return raw_.peek(2) == "\x1f\x8b"; }

  Raw raw_;
  /// Null unless the file is gzipped.
  std::unique_ptr<Inflater> inflater_;
  /// Standard input may stand in the middle of a file.
  Count start_ = 0;
  Count plain_size_ = 0;
};

}  // namespace cholfact
