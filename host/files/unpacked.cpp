#include "files/unpacked.hpp"

#include <archive_entry.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <cstdint>
#include <new>
#include <utility>

#include "files/spelling.hpp"

namespace cholfact {

Unpacked::Unpacked(ByteStream& packed, Layer layer)
    : packed_(packed), layer_(layer), reader_(archive_read_new(), archive_read_free) {
  const auto support = [&](auto... kinds) {
    if (!reader_ || ((kinds(reader_.get()) < ARCHIVE_WARN) || ...)) throw std::bad_alloc();
  };
  support(archive_read_support_format_raw, archive_read_support_format_empty);
  if (layer == Layer::archive) {
    support(archive_read_support_format_tar, archive_read_support_format_zip_streamable);
  } else {
    support(archive_read_support_filter_gzip, archive_read_support_filter_bzip2,
            archive_read_support_filter_xz, archive_read_support_filter_zstd);
  }
  errno = 0;
  check(archive_read_open(reader_.get(), this, nullptr, supply, nullptr) != ARCHIVE_OK);
}

la_ssize_t Unpacked::supply(archive* /*reader*/, void* self, const void** block) noexcept {
  constexpr Count block_size = 1 << 16;
  auto& own = *static_cast<Unpacked*>(self);
  try {
    const Count kept = std::min<Count>(std::ssize(own.window_), 64);
    own.window_.erase(0, own.window_.size() - kept).resize(kept + block_size);
    const Count size = own.packed_.read(&own.window_[kept], block_size);
    own.window_.resize(kept + size);
    own.supplied_ += size;
    if (own.layer_ == Layer::compression)
      own.may_have_members_ |= own.window_.find("\x1F\x8B\x08", 1) != std::string::npos;
    *block = &own.window_[kept];
    return size;
  } catch (...) {
    own.failure_ = std::current_exception();
    return ARCHIVE_FATAL;
  }
}

std::optional<std::string> Unpacked::next_file() {
  for (archive_entry* entry = nullptr;;) {
    // libarchive converts a name to the thread's locale, and drops one that does not fit.
    static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    const locale_t usual = uselocale(unicode);
    const int status = archive_read_next_header(reader_.get(), &entry);
    const char* const name = entry == nullptr ? nullptr : archive_entry_pathname(entry);
    uselocale(usual);
    // Data that breaks off at once passes for an empty file. A warning is about a name's encoding.
    is_at_end_ = status == ARCHIVE_EOF;
    check(is_at_end_ ? archive_errno(reader_.get()) != 0
                     : status != ARCHIVE_OK && status != ARCHIVE_WARN);
    if (is_at_end_) return std::nullopt;
    if (archive_entry_filetype(entry) == AE_IFREG) return name == nullptr ? "" : name;
  }
}

bool Unpacked::is_plain() const {
  const int format = archive_format(reader_.get());
  return (format == ARCHIVE_FORMAT_RAW || format == ARCHIVE_FORMAT_EMPTY) &&
         archive_filter_code(reader_.get(), 0) == ARCHIVE_FILTER_NONE;
}

Count Unpacked::fetch(char* to, Count size) {
  const bool is_gzip = archive_filter_code(reader_.get(), 0) == ARCHIVE_FILTER_GZIP &&
                       archive_filter_count(reader_.get()) == 2;
  Count done = 0;
  while (done < size && !is_at_end_) {
    const Count count = archive_read_data(reader_.get(), to + done, size - done);
    is_at_end_ = count <= 0;
    check(count < 0 || (count == 0 && is_gzip && gzip_checksum_fails()));
    if (is_gzip) checksum_ = crc32_z(checksum_, reinterpret_cast<Bytef*>(to + done), count);
    delivered_ += count;
    done += count;
  }
  return done;
}

/// libarchive passes over gzip's checksum and length. Of several members, they cover only the last.
bool Unpacked::gzip_checksum_fails() const {
  const Count unread = supplied_ - archive_filter_bytes(reader_.get(), -1);
  std::uint64_t trailer = 0;
  for (Count k = 1; k <= 8; ++k)
    trailer = trailer << 8 | static_cast<unsigned char>(window_.at(window_.size() - unread - k));
  const bool covers_all = trailer >> 32 == static_cast<std::uint32_t>(delivered_);
  return covers_all ? static_cast<std::uint32_t>(trailer) != checksum_ : !may_have_members_;
}

void Unpacked::check(bool has_failed) const {
  if (failure_) std::rethrow_exception(failure_);
  // libarchive's own code does not tell a decompressor's lack of memory from damage.
  const bool lacks_memory = std::exchange(errno, 0) == ENOMEM;
  if (!has_failed) return;
  if (lacks_memory) throw std::bad_alloc();
  const char* const cause = archive_error_string(reader_.get());
  throw TextFault{"the packed data is damaged, cut short or encrypted" +
                  (cause == nullptr ? "" : ": " + printable(trimmed(cause)))};
}

}  // namespace cholfact
