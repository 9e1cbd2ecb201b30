#include "support/file_forms.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#include <algorithm>

#include "support/tar_checksum.hpp"

namespace cholfact::test {

std::string replaced(std::string_view text, std::string_view old_part, std::string_view new_part) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(old_part)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(new_part);
    text.remove_prefix(at + old_part.size());
  }
  return result.append(text);
}

std::string gzipped(const std::string& bytes) {
  constexpr int window_with_gzip_header = 15 + 16;
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, window_with_gzip_header, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::string widened(std::string_view text, int width, bool big_endian, bool with_mark) {
  std::string result;
  const auto add = [&](char low, char high) {
    std::string unit{low, high, 0, 0};
    unit.resize(width);
    if (big_endian) std::ranges::reverse(unit);
    result += unit;
  };
  if (with_mark) add('\xFF', '\xFE');
  for (const char c : text) add(c, 0);
  return result;
}

std::string tarred(const std::vector<Member>& members) {
  std::string archive;
  for (const auto& [name, bytes, type] : members) {
    std::string header(512, '\0');
    name.copy(header.data(), 100);
    std::snprintf(&header[124], 12, "%011o", static_cast<unsigned>(bytes.size()));
    header[156] = type;
    std::string_view("ustar").copy(&header[257], 5);
    set_tar_checksum(header, 0);
    archive.append(header).append(bytes).append(-bytes.size() % 512, '\0');
  }
  return archive.append(1024, '\0');
}

std::string packed(const std::vector<Member>& members, const char* format, const char* filter) {
  std::string bytes;
  const auto append = [](archive* /*writer*/, void* to, const void* data, std::size_t size) {
    static_cast<std::string*>(to)->append(static_cast<const char*>(data), size);
    return static_cast<la_ssize_t>(size);
  };
  archive* const writer = archive_write_new();
  archive_write_set_format_by_name(writer, format);
  if (filter != nullptr) archive_write_add_filter_by_name(writer, filter);
  archive_write_set_bytes_in_last_block(writer, 1);
  archive_write_open(writer, &bytes, nullptr, append, nullptr);
  for (const Member& member : members) {
    archive_entry* const entry = archive_entry_new();
    archive_entry_set_pathname(entry, member.name.c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_write_header(writer, entry);
    archive_write_data(writer, member.bytes.data(), member.bytes.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes;
}

}  // namespace cholfact::test
