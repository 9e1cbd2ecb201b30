#pragma once

#include <zlib.h>

#include <cstring>
#include <string>

#include "algorithms/factor_file.hpp"

namespace cholfact::test {

/// Makes the checksums of a changed factor file right, as far as its header's sizes allow.
inline void mend_checksums(std::string& bytes) {
  FactorHeader header;
  if (bytes.size() < sizeof header) return;
  std::memcpy(&header, bytes.data(), sizeof header);
  const auto checksum = [&](Count offset, Count size) {
    return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data() + offset), size);
  };
  for (const Count size : {header.n, header.entry_count, header.front_count, header.panel_size}) {
    if (size < 0 || size > std::ssize(bytes)) return;
  }
  for (int section = 0; section <= FactorHeader::panels; ++section) {
    if (header.offset_of(section + 1) > std::ssize(bytes)) break;
    header.checksums.at(section) = checksum(header.offset_of(section), header.size_of(section));
  }
  std::memcpy(bytes.data(), &header, sizeof header);
  header.checksum = checksum(offsetof(FactorHeader, n), sizeof header - offsetof(FactorHeader, n));
  std::memcpy(bytes.data(), &header, sizeof header);
}

/// Uses all that a loaded solver has, for a sanitizer to watch. Its numbers may be anything.
inline void exercise(Solver& solver, const SymmetricMatrix& pattern) {
  const auto may_fail = [](const auto& work) {
    try {
      work();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): any refusal is right
    }
  };
  std::vector<Scalar> x(pattern.n, 1);
  std::vector<Scalar> values(pattern.rows.size(), 1);
  may_fail([&] { solver.solve(x, x); });
  may_fail([&] { static_cast<void>(solver.l()); });
  may_fail([&] { static_cast<void>(solver.null_space()); });
  may_fail([&] { solver.inverse_diagonal(x); });
  may_fail([&] { solver.factorize(values, 1e3); });
}

}  // namespace cholfact::test
