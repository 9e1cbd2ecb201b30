#include "files/input_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>
#include <vector>

#include "files/encoding.hpp"
#include "files/spelling.hpp"

namespace cholfact {
namespace {

using Path = std::filesystem::path;

TextFault system_fault(const char* what) {
  const int cause = errno;
  return {what + std::generic_category().message(cause)};
}

/// macOS adds such a member for each file.
bool is_hidden(const Path& path) {
  return path.filename().native().starts_with('.');
}

bool has_matrix_extension(const Path& path) {
  constexpr std::array extensions{".mtx", ".mm", ".rb", ".hb", ".rsa", ".rua", ".psa", ".pua"};
  return std::ranges::count(extensions, lower_case(path.extension().native())) > 0;
}

/// The SuiteSparse collection has a matrix in NAME/NAME.mtx or .rb, and its right-hand sides in
/// NAME/NAME_b.mtx. Outside any folder, any NAME will do.
bool is_wanted(const Path& path, Wanted wanted) {
  const std::string stem = path.stem();
  const std::string folder = path.lexically_normal().parent_path().filename();
  if (is_hidden(path) || !has_matrix_extension(path)) return false;
  if (folder.empty()) return stem.ends_with("_b") == (wanted == Wanted::vectors);
  return stem == (wanted == Wanted::vectors ? folder + "_b" : folder);
}

}  // namespace

Count InputFile::Raw::fetch(char* to, Count size) {
  const Count count = descriptor.read(to, size);
  if (count < 0) throw system_fault("cannot be read: ");
  return count;
}

InputFile::InputFile(const std::string& path, Wanted wanted) : wanted_(wanted) {
  raw_.descriptor = path == "-" ? Descriptor::copy_of(STDIN_FILENO) : Descriptor(path, O_RDONLY);
  if (!raw_.descriptor.is_open()) throw system_fault("cannot be opened: ");
  start_ = lseek(raw_.descriptor.number(), 0, SEEK_CUR);
  std::optional<std::string> first = unpack();
  struct stat status {};
  if (!files_->is_plain()) {
    find_member(std::move(first));
  } else if (decompressed_->is_plain() && fstat(raw_.descriptor.number(), &status) == 0 &&
             S_ISREG(status.st_mode)) {
    plain_size_ = status.st_size - start_;
  }
}

std::optional<std::string> InputFile::unpack() {
  decompressed_.emplace(raw_, Unpacked::Layer::compression).next_file();
  return files_.emplace(*decompressed_, Unpacked::Layer::archive).next_file();
}

void InputFile::find_member(std::optional<std::string> name) {
  // Up to two of the files with a matrix's extension, and of the others.
  std::array<std::vector<std::string>, 2> passed;
  for (; name && !is_wanted(*name, wanted_); name = files_->next_file()) {
    std::vector<std::string>& kind = passed.at(has_matrix_extension(*name) ? 0 : 1);
    if (!is_hidden(*name) && kind.size() < 2) kind.push_back(*name);
  }
  member_ = name;
  has_more_files_ = name.has_value();
  if (member_) return;

  // The only file will do under any name, except the collection's matrix for right-hand sides.
  const std::vector<std::string>& only = passed.at(passed[0].empty() ? 1 : 0);
  if (!only.empty() && only[0].ends_with(".npy"))
    throw TextFault{"this is " + std::string(numpy_advice)};
  if (only.size() != 1 || (Path(only[0]).has_parent_path() && is_wanted(only[0], Wanted::matrix)) ||
      lseek(raw_.descriptor.number(), start_, SEEK_SET) < 0) {
    const std::string stem = wanted_ == Wanted::vectors ? "NAME/NAME_b" : "NAME/NAME";
    throw TextFault{"the archive has no member such as " + stem + ".mtx or " + stem +
                    ".rb; unpack it, or save a spreadsheet as CSV, and give the file itself"};
  }
  for (member_ = unpack(); member_ && member_ != only[0];) member_ = files_->next_file();
}

Count InputFile::fetch(char* to, Count size) {
  const Count count = files_->read(to, size);
  if (count == size || !member_) return count;
  for (std::optional<std::string> other; has_more_files_; has_more_files_ = other.has_value()) {
    if (other = files_->next_file(); other && is_wanted(*other, wanted_))
      throw TextFault{"the archive also holds " + quote(*other) + "; unpack it, and give one file"};
  }
  // A checksum of the compressed data comes last.
  for (std::array<char, 1 << 14> rest{}; decompressed_->read(rest.data(), rest.size()) > 0;) {
  }
  return count;
}

std::string_view InputFile::read_at(Count offset, Count size, char* buffer) const {
  const Count count = raw_.descriptor.read_at(start_ + offset, buffer, size);
  if (count < 0) throw system_fault("cannot be read: ");
  if (count < size) throw TextFault{"the file shrank while it was read"};
  return {buffer, buffer + size};
}

}  // namespace cholfact
