#include "files/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <random>
#include <system_error>
#include <utility>

#include "support/text.hpp"

namespace cholfact {
namespace {

/// A nameless file gets its name by a link from here.
constexpr const char* open_files = "/proc/self/fd/";

/// Takes over the descriptor, which may be -1.
std::FILE* stream_of(int descriptor) {
  if (descriptor < 0) return nullptr;
  std::FILE* const stream = fdopen(descriptor, "w");
  if (stream == nullptr) close(descriptor);
  return stream;
}

/// std::filesystem::path would crash if an allocation failed while it is extended.
std::string folder_of(const std::string& path) {
  return path.substr(0, path.rfind('/') + 1);
}

/// The file that a chain of symbolic links leads to. It need not exist.
std::string follow_links(std::string path) {
  constexpr int longest_chain = 40;
  std::array<char, PATH_MAX> target{};
  for (int link = 0; link < longest_chain; ++link) {
    const ssize_t length = readlink(path.c_str(), target.data(), target.size());
    if (length <= 0) break;
    path = target[0] == '/' ? std::string() : folder_of(path);
    path.append(target.data(), length);
  }
  return path;
}

/// Null if the folder's file system has no such files.
std::FILE* open_nameless(const std::string& folder) {
  if (access(open_files, X_OK) != 0) return nullptr;
  return stream_of(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, DEFFILEMODE));
}

}  // namespace

OutputFile::OutputFile(std::string path) : name_(std::move(path)), target_(name_) {
  if (name_ == "-") {
    name_ = "standard output";
    stream_ = stream_of(dup(STDOUT_FILENO));
    if (stream_ == nullptr) refuse();
    return;
  }
  struct stat existing {};
  const bool exists = stat(name_.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) {
    stream_ = std::fopen(name_.c_str(), "we");
    if (stream_ == nullptr) refuse();
    return;
  }
  if (exists ? access(name_.c_str(), W_OK) != 0 : errno == ELOOP) refuse();
  target_ = follow_links(name_);
  const std::string folder = folder_of(target_);
  temporary_ = text(folder, ".cholfact-", std::random_device()());
  stream_ = open_nameless(folder + '.');
  has_name_ = stream_ == nullptr;
  if (has_name_) stream_ = std::fopen(temporary_.c_str(), "wxe");
  if (stream_ == nullptr) refuse();
  if (exists) fchmod(fileno(stream_), existing.st_mode & ACCESSPERMS);
}

OutputFile::~OutputFile() {
  if (stream_ != nullptr) std::fclose(stream_);
  if (has_name_) unlink(temporary_.c_str());
}

void OutputFile::write(std::string_view characters) {
  if (std::fwrite(characters.data(), 1, characters.size(), stream_) != characters.size()) refuse();
}

void OutputFile::commit() {
  const bool replacing = !temporary_.empty();
  if (std::fflush(stream_) != 0 || (replacing && fsync(fileno(stream_)) != 0)) refuse();
  if (replacing && !has_name_) {
    const std::string source = text(open_files, fileno(stream_));
    has_name_ =
        linkat(AT_FDCWD, source.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) == 0;
    if (!has_name_) refuse();
  }
  if (std::fclose(std::exchange(stream_, nullptr)) != 0) refuse();
  if (replacing && std::rename(temporary_.c_str(), target_.c_str()) != 0) refuse();
  has_name_ = false;
}

void OutputFile::refuse() const {
  const int cause = errno;
  fail(ErrorKind::resource, name_, ": cannot be written: ", std::generic_category().message(cause));
}

}  // namespace cholfact
