#pragma once

#include <string>
#include <string_view>

#include "support/descriptor.hpp"

namespace cholfact {

/// A file that appears whole or not at all: the text goes to a temporary neighbour, which takes the
/// file's place on commit. Where the file system allows, the neighbour has no name until then, so
/// even a killed process leaves nothing behind. A device, a pipe and standard output ("-") are
/// written directly.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view characters);
  /// In place of that, and from any number of threads. A pipe refuses it.
  void write_at(Count offset, std::string_view bytes) const;
  void commit();

 private:
  void flush();
  [[noreturn]] void refuse() const;

  std::string name_;
  /// The file behind any symbolic link.
  std::string target_;
  /// Empty when writing directly.
  std::string temporary_;
  /// Whether a file of that name is ours to remove.
  bool has_name_ = false;
  Descriptor descriptor_;
  /// What has yet to be written.
  std::string pending_;
};

}  // namespace cholfact
