#include "support/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <random>
#include <system_error>
#include <utility>

#include "support/text.hpp"

namespace cholfact {
namespace {

/// A nameless file gets its name by a link from here.
constexpr const char* open_files = "/proc/self/fd/";

constexpr std::size_t most_pending = 1 << 16;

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

/// It is not open if the folder's file system has no such files.
Descriptor open_nameless(const std::string& folder) {
  if (access(open_files, X_OK) != 0) return {};
  return {folder, O_TMPFILE | O_WRONLY};
}

}  // namespace

OutputFile::OutputFile(std::string path) : name_(std::move(path)), target_(name_) {
  if (name_ == "-") {
    name_ = "standard output";
    descriptor_ = Descriptor::copy_of(STDOUT_FILENO);
    if (!descriptor_.is_open()) refuse();
    return;
  }
  struct stat existing {};
  const bool exists = stat(name_.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) {
    descriptor_ = {name_, O_WRONLY};
    if (!descriptor_.is_open()) refuse();
    return;
  }
  if (exists ? access(name_.c_str(), W_OK) != 0 : errno == ELOOP) refuse();
  target_ = follow_links(name_);
  const std::string folder = folder_of(target_);
  temporary_ = text(folder, ".cholfact-", std::random_device()());
  descriptor_ = open_nameless(folder + '.');
  has_name_ = !descriptor_.is_open();
  if (has_name_) descriptor_ = {temporary_, O_WRONLY | O_CREAT | O_EXCL};
  if (!descriptor_.is_open()) refuse();
  if (exists) fchmod(descriptor_.number(), existing.st_mode & ACCESSPERMS);
}

OutputFile::~OutputFile() {
  if (has_name_) unlink(temporary_.c_str());
}

void OutputFile::write(std::string_view characters) {
  pending_ += characters;
  if (pending_.size() >= most_pending) flush();
}

void OutputFile::write_at(Count offset, std::string_view bytes) const {
  if (!descriptor_.write_at(offset, bytes)) refuse();
  // The disk can then work while the rest is made.
  sync_file_range(descriptor_.number(), offset, std::ssize(bytes), SYNC_FILE_RANGE_WRITE);
}

void OutputFile::flush() {
  if (!descriptor_.write(pending_)) refuse();
  pending_.clear();
}

void OutputFile::commit() {
  const bool replacing = !temporary_.empty();
  flush();
  if (replacing && !descriptor_.sync()) refuse();
  if (replacing && !has_name_) {
    const std::string source = text(open_files, descriptor_.number());
    has_name_ =
        linkat(AT_FDCWD, source.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) == 0;
    if (!has_name_) refuse();
  }
  if (!descriptor_.close()) refuse();
  if (replacing && std::rename(temporary_.c_str(), target_.c_str()) != 0) refuse();
  has_name_ = false;
}

void OutputFile::refuse() const {
  const int cause = errno;
  fail(ErrorKind::resource, name_, ": cannot be written: ", std::generic_category().message(cause));
}

}  // namespace cholfact
