#include "files/encoding.hpp"

#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <new>
#include <utility>

namespace cholfact {
namespace {

using namespace std::string_view_literals;

class Decoded : public ByteStream {
 public:
  Decoded(ByteStream& bytes, const char* encoding)
      : bytes_(bytes), encoding_(encoding), converter_(iconv_open("UTF-8", encoding)) {
    if (reinterpret_cast<std::intptr_t>(converter_) != -1) return;
    if (errno == ENOMEM) throw std::bad_alloc();
    throw TextFault{"this system cannot convert " + encoding_ + "; save the file as UTF-8"};
  }
  Decoded(const Decoded&) = delete;
  Decoded& operator=(const Decoded&) = delete;
  ~Decoded() override { iconv_close(converter_); }

 private:
  Count fetch(char* to, Count size) override {
    Count done = 0;
    while (done < size && (!text_.empty() || convert())) {
      const std::size_t count = text_.copy(to + done, size - done);
      text_.remove_prefix(count);
      done += static_cast<Count>(count);
    }
    return done;
  }

  /// Returns false at the end. A character that is cut in two waits for the next call.
  bool convert() {
    const std::string_view wide = bytes_.peek(std::ssize(buffer_) / 2);
    if (wide.empty()) return false;
    char* from = const_cast<char*>(wide.data());
    char* to = buffer_.data();
    std::size_t unread = wide.size();
    std::size_t room = buffer_.size();
    iconv(converter_, &from, &unread, &to, &room);
    if (unread == wide.size()) {
      throw TextFault{"the " + encoding_ + " text is damaged or cut short"};
    }
    bytes_.drop(from - wide.data());
    text_ = {buffer_.data(), to};
    return true;
  }

  ByteStream& bytes_;
  std::string encoding_;
  iconv_t converter_;
  std::array<char, 1 << 16> buffer_{};
  std::string_view text_;
};

/// The files start with a byte-order mark or with ASCII, and either shows the width and the order.
const char* wide_encoding(std::string_view start) {
  if (start.size() < 2) return nullptr;
  const bool little = start.starts_with("\xFF\xFE") || (start[0] > 0 && start[1] == 0);
  if (start.size() == 4 && start.starts_with("\0\0"sv) && start[3] != 0) return "UTF-32BE";
  if (little) return start.size() == 4 && start.ends_with("\0\0"sv) ? "UTF-32LE" : "UTF-16LE";
  return start.starts_with("\xFE\xFF") || (start[0] == 0 && start[1] > 0) ? "UTF-16BE" : nullptr;
}

}  // namespace

std::unique_ptr<ByteStream> decode_wide_text(ByteStream& bytes) {
  const char* const encoding = wide_encoding(bytes.peek(4));
  return encoding == nullptr ? nullptr : std::make_unique<Decoded>(bytes, encoding);
}

Count skip_byte_order_mark(ByteStream& bytes) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  if (bytes.peek(mark.size()) != mark) return 0;
  bytes.drop(mark.size());
  return mark.size();
}

void require_text(ByteStream& bytes) {
  constexpr std::array<std::pair<std::string_view, const char*>, 8> signatures{
      {{"PK\x03\x04", "a zip archive, such as .zip, .npz or .xlsx"},
       {"BZh9", "compressed with bzip2"},
       {"\xFD\x37zXZ", "compressed with xz"},
       {"\x28\xB5\x2F\xFD", "compressed with zstd"},
       {"\x1F\x8B", "gzipped once more"},
       {"\x93NUMPY", "a NumPy array"},
       {"\x89HDF", "an HDF5 file"},
       {"MATLAB 5.0 MAT-file", "a MATLAB file"}}};
  const std::string_view start = bytes.peek(256);
  const auto refuse = [](const std::string& kind) {
    throw TextFault{"the file is " + kind + "; it must be text, plain or gzipped"};
  };
  for (const auto& [signature, kind] : signatures) {
    if (start.starts_with(signature)) refuse(kind);
  }
  if (start.find('\0') != std::string_view::npos) refuse("binary");
}

}  // namespace cholfact
