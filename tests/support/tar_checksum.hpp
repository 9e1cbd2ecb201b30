#pragma once

#include <algorithm>
#include <cstdio>
#include <string>

namespace cholfact::test {

/// Completes the tar header that starts at this offset.
inline void set_tar_checksum(std::string& archive, std::size_t header) {
  std::fill_n(&archive[header + 148], 8, ' ');
  unsigned sum = 0;
  for (const unsigned char byte : archive.substr(header, 512)) sum += byte;
  std::snprintf(&archive[header + 148], 7, "%06o", sum % (1U << 18));
}

}  // namespace cholfact::test
