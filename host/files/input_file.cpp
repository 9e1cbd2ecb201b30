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

InputFile::Raw::Raw(const std::string& path)
    : descriptor(path == "-" ? Descriptor::copy_of(STDIN_FILENO) : Descriptor(path, O_RDONLY)) {
  if (!descriptor.is_open()) throw system_fault("cannot be opened: ");
}

Count InputFile::Raw::fetch(char* to, Count size) {
  const Count count = descriptor.read(to, size);
  if (count < 0) throw system_fault("cannot be read: ");
  return count;
}

InputFile::Inflater::Inflater() {
  constexpr int gzip_wrapper = 16;
  if (inflateInit2(&state, MAX_WBITS + gzip_wrapper) != Z_OK) throw std::bad_alloc();
}

InputFile::InputFile(const std::string& path)
    : raw_(path), start_(lseek(raw_.descriptor.number(), 0, SEEK_CUR)) {
  struct stat status {};
  if (is_at_gzip_member()) {
    inflater_ = std::make_unique<Inflater>();
  } else if (fstat(raw_.descriptor.number(), &status) == 0 && S_ISREG(status.st_mode)) {
    plain_size_ = status.st_size - start_;
  }
}

Count InputFile::fetch(char* to, Count size) {
  if (!inflater_) return raw_.read(to, size);
  z_stream& state = inflater_->state;
  state.next_out = reinterpret_cast<Bytef*>(to);
  state.avail_out = size;
  while (state.avail_out > 0 && !inflater_->has_ended) {
    const std::string_view packed = raw_.peek(1 << 16);
    state.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data()));
    state.avail_in = packed.size();
    const int status = inflate(&state, Z_NO_FLUSH);
    raw_.drop(std::ssize(packed) - state.avail_in);
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status == Z_STREAM_END) {
      // A file may have several members, and then padding.
      inflater_->has_ended = !is_at_gzip_member();
      inflateReset(&state);
    } else if (status != Z_OK) {
      throw TextFault{"the gzip data is damaged or cut short"};
    }
  }
  return size - state.avail_out;
}

std::string_view InputFile::read_at(Count offset, Count size, char* buffer) const {
  const Count count = raw_.descriptor.read_at(start_ + offset, buffer, size);
  if (count < 0) throw system_fault("cannot be read: ");
  if (count < size) throw TextFault{"the file shrank while it was read"};
  return {buffer, buffer + size};
}

}  // namespace cholfact
