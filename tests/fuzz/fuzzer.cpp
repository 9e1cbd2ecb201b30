#include "fuzz/fuzzer.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "support/tar_checksum.hpp"

namespace cholfact::test {

void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "Broken: %s\n", promise);
  std::abort();
}

}  // namespace cholfact::test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace cholfact;
  std::string bytes(data, data + size);
  // Hardly any change to a tar header would get past its checksum.
  for (std::size_t block = 0; block + 512 <= size; block += 512) {
    if (bytes.compare(block + 257, 5, "ustar") == 0) test::set_tar_checksum(bytes, block);
  }

  static const int file = memfd_create("input", 0);
  test::require(ftruncate(file, 0) == 0 && pwrite(file, bytes.data(), size, 0) == std::ssize(bytes),
                "the input is stored");
  const std::string path = "/proc/self/fd/" + std::to_string(file);
  try {
    test::read_fuzzed(path);
  } catch (const Error& error) {
    test::require(error.kind() == ErrorKind::bad_input || error.kind() == ErrorKind::resource,
                  "a refusal blames the input or a limit");
  }
  return 0;
}
