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

void refuse_binary_formats(ByteStream& bytes) {
  constexpr std::string_view matlab =
      "a binary file of MATLAB or Octave; there, convert it with [i, j, v] = find(A); f = "
      "fopen('A.txt', 'w'); fprintf(f, '%d %d %.17g\\n', [i j v]'); fclose(f); or a vector with "
      "b = full(b); save -ascii -double b.txt b";
  constexpr std::string_view petsc =
      "a binary file of PETSc; have it written with -ksp_view_mat :A.m:ascii_matlab, or convert it "
      "with PYTHONPATH=$PETSC_DIR/lib/petsc/bin python3 -c \"import PetscBinaryIO as p, numpy as "
      "n; x = p.PetscBinaryIO().readBinaryFile('A.bin')[0]; n.savetxt('A.txt', x if isinstance(x, "
      "p.Vec) else n.c_[n.repeat(range(x[0][0]), n.diff(x[1][0])), x[1][1], x[1][2]])\"";
  constexpr std::array<std::pair<std::string_view, std::string_view>, 8> signatures{
      {{"\x93NUMPY", numpy_advice},
       {"MATLAB 5.0 MAT-file", matlab},
       {"MATLAB 7.3 MAT-file", matlab},
       {"Octave-1-L", matlab},
       {"\0\x12\x7B"sv, petsc},
       {"\0\0\0\0\0\x12\x7B"sv, petsc},
       {"\x89HDF", "an HDF5 file; it must be text"},
       {"\x1F\x8B", "gzipped within an archive; unpack that first"}}};
  for (const auto& [signature, kind] : signatures) {
    if (bytes.peek(32).starts_with(signature)) throw TextFault{"this is " + std::string(kind)};
  }
}

}  // namespace cholfact
