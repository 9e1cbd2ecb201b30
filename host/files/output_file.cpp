#include "files/output_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <random>
#include <system_error>
#include <utility>

#include "support/text.hpp"

namespace cholfact {

OutputFile::OutputFile(std::string path) : name_(std::move(path)), target_(name_) {
  if (name_ == "-") {
    name_ = "standard output";
    const int copy = dup(STDOUT_FILENO);
    if (copy < 0) refuse();
    stream_ = fdopen(copy, "w");
    if (stream_ != nullptr) return;
    close(copy);
    refuse();
  }
  struct stat existing {};
  const bool exists = stat(name_.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) {
    stream_ = std::fopen(name_.c_str(), "we");
    if (stream_ == nullptr) refuse();
    return;
  }
  if (exists) {
    if (access(name_.c_str(), W_OK) != 0) refuse();
    std::error_code error;
    const std::filesystem::path resolved = std::filesystem::canonical(name_, error);
    if (!error) target_ = resolved;
  }
  temporary_ =
      std::filesystem::path(target_).replace_filename(text(".cholfact-", std::random_device()()));
  stream_ = std::fopen(temporary_.c_str(), "wxe");
  if (stream_ == nullptr) refuse();
  if (exists) fchmod(fileno(stream_), existing.st_mode & ACCESSPERMS);
}

OutputFile::~OutputFile() {
  if (stream_ != nullptr) std::fclose(stream_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::write(std::string_view characters) {
  if (std::fwrite(characters.data(), 1, characters.size(), stream_) != characters.size()) refuse();
}

void OutputFile::commit() {
  const bool replacing = !temporary_.empty();
  if (std::fflush(stream_) != 0 || (replacing && fsync(fileno(stream_)) != 0)) refuse();
  if (std::fclose(std::exchange(stream_, nullptr)) != 0) refuse();
  if (replacing && std::rename(temporary_.c_str(), target_.c_str()) != 0) refuse();
  temporary_.clear();
}

void OutputFile::refuse() const {
  const int cause = errno;
  fail(ErrorKind::resource, name_, ": cannot be written: ", std::generic_category().message(cause));
}

}  // namespace cholfact
