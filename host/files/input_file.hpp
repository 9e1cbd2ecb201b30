#pragma once

#include <zlib.h>

#include <memory>

#include "files/byte_stream.hpp"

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
  Count fetch(char* to, Count size) override;

  struct Close {
    void operator()(gzFile file) const { gzclose(file); }
  };

  int descriptor_;
  /// Owns the descriptor.
  std::unique_ptr<gzFile_s, Close> stream_;
  /// Standard input may stand in the middle of a file.
  Count start_ = 0;
  Count plain_size_ = 0;
};

}  // namespace cholfact
