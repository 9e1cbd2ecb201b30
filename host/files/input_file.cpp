#include "files/input_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <new>
#include <system_error>

namespace cholfact {
namespace {

TextFault system_fault(const char* what) {
  const int cause = errno;
  return {what + std::generic_category().message(cause)};
}

}  // namespace

InputFile::InputFile(const std::string& path)
    : descriptor_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) throw system_fault("cannot be opened: ");
  stream_.reset(gzdopen(descriptor_, "rb"));
  if (!stream_) {
    close(descriptor_);
    throw std::bad_alloc();
  }
  gzbuffer(stream_.get(), 1 << 16);
  start_ = lseek(descriptor_, 0, SEEK_CUR);
  // zlib looks at the file when it is first read.
  peek(1);
  struct stat status {};
  if (fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode) && gzdirect(stream_.get()) != 0) {
    plain_size_ = status.st_size - start_;
  }
}

Count InputFile::fetch(char* to, Count size) {
  const int count = gzread(stream_.get(), to, size);
  int status = Z_OK;
  gzerror(stream_.get(), &status);
  if (status == Z_ERRNO) throw system_fault("cannot be read: ");
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  if (status != Z_OK) throw TextFault{"the gzip data is damaged or cut short"};
  return count;
}

std::string_view InputFile::read_at(Count offset, Count size, char* buffer) const {
  for (Count done = 0; done < size;) {
    const Count count = pread(descriptor_, buffer + done, size - done, start_ + offset + done);
    if (count == 0) throw TextFault{"the file shrank while it was read"};
    if (count < 0 && errno != EINTR) throw system_fault("cannot be read: ");
    if (count > 0) done += count;
  }
  return {buffer, buffer + size};
}

}  // namespace cholfact
