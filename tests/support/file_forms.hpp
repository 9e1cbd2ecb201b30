#pragma once

#include <string>
#include <string_view>
#include <vector>

// The forms in which a file's text may arrive.
namespace cholfact::test {

std::string replaced(std::string_view text, std::string_view old_part, std::string_view new_part);

std::string gzipped(const std::string& bytes);

/// ASCII text in code units of 2 or 4 bytes.
std::string widened(std::string_view text, int width, bool big_endian, bool with_mark = true);

struct Member {
  std::string name;
  std::string bytes;
  char type = '0';
};

std::string tarred(const std::vector<Member>& members);

/// What libarchive writes in this format and with this filter, by its names for them.
std::string packed(const std::vector<Member>& members, const char* format, const char* filter);

}  // namespace cholfact::test
