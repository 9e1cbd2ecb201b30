#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace cholfact {

/// A file that appears whole or not at all: the text goes to a temporary neighbour, which takes the
/// file's place on commit. A device, a pipe and standard output ("-") are written directly.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view characters);
  void commit();

 private:
  [[noreturn]] void refuse() const;

  std::string name_;
  /// The file behind any symbolic link.
  std::string target_;
  /// Empty when writing directly, and after the commit.
  std::string temporary_;
  std::FILE* stream_ = nullptr;
};

}  // namespace cholfact
