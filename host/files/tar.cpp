#include "files/tar.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>
#include <utility>

#include "files/spelling.hpp"
#include "support/arithmetic.hpp"

// libarchive would bring a dozen libraries into every program, for the few fields read here.
namespace cholfact {
namespace {

constexpr Count block_size = 512;
constexpr Count largest_member = Count{1} << 60;

TextFault damaged() {
  return {"the tar archive is damaged or cut short"};
}

Count to_number(std::string_view digits, int base) {
  digits = trimmed(digits);
  Count number = -1;
  std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
  if (number < 0 || number > largest_member) throw damaged();
  return number;
}

/// The block before each member, as POSIX's ustar format lays it out.
struct MemberHeader {
  [[nodiscard]] std::string_view field(std::size_t offset, std::size_t length) const {
    const std::string_view whole = block.substr(offset, length);
    return whole.substr(0, whole.find('\0'));
  }

  [[nodiscard]] char type() const { return block[156]; }

  [[nodiscard]] std::string name() const {
    // GNU tar has other fields in the prefix's place.
    const std::string prefix(field(257, 6) == "ustar" ? field(345, 155) : "");
    return (prefix.empty() ? "" : prefix + '/').append(field(0, 100));
  }

  [[nodiscard]] Count size() const {
    if (block[124] != '\x80') return to_number(field(124, 12), 8);
    // GNU tar gives 8 GiB and more in base 256.
    Count size = 0;
    for (const unsigned char digit : block.substr(125, 11)) {
      if (size > largest_member / 256) throw damaged();
      size = size * 256 + digit;
    }
    return size;
  }

  void check() const {
    const auto sum = [](std::string_view bytes) {
      return std::accumulate(bytes.begin(), bytes.end(), 0,
                             [](int total, unsigned char byte) { return total + byte; });
    };
    // The checksum's own field counts as blanks.
    if (to_number(field(148, 8), 8) != sum(block) - sum(block.substr(148, 8)) + 8 * ' ') {
      throw damaged();
    }
  }

  std::string_view block;
};

/// What an extra member says of the next one, in place of its header's fields.
struct Overrides {
  /// Takes lines of the form "LENGTH KEY=VALUE".
  void add_pax_records(std::string_view records) {
    while (!records.empty()) {
      const Count length = to_number(records, 10);
      if (length == 0 || length > std::ssize(records)) throw damaged();
      std::string_view record = records.substr(0, length - 1);
      record.remove_prefix(record.find(' ') + 1);
      if (record.starts_with("path=")) name = record.substr(5);
      if (record.starts_with("size=")) size = to_number(record.substr(5), 10);
      records.remove_prefix(length);
    }
  }

  std::optional<std::string> name;
  std::optional<Count> size;
};

bool is_wanted(std::string_view path, Wanted wanted) {
  constexpr std::array<std::string_view, 8> extensions{"mtx", "mm",  "rb",  "hb",
                                                       "rsa", "rua", "psa", "pua"};
  const auto last_part = [](std::string_view whole) { return whole.substr(whole.rfind('/') + 1); };
  const std::string_view file = last_part(path);
  const std::size_t dot = file.rfind('.');
  // macOS adds a hidden member for each file.
  if (file.starts_with('.') || dot == std::string_view::npos ||
      std::ranges::count(extensions, lower_case(file.substr(dot + 1))) == 0) {
    return false;
  }
  const std::string_view stem = file.substr(0, dot);
  const bool is_vectors = stem.ends_with("_b");
  if (file == path || path.substr(0, path.size() - file.size()) == "./") {
    return is_vectors == (wanted == Wanted::vectors);
  }
  const std::string folder(last_part(path.substr(0, path.size() - file.size() - 1)));
  return stem == (wanted == Wanted::vectors ? folder + "_b" : folder);
}

}  // namespace

bool starts_tar_archive(ByteStream& bytes) {
  const std::string_view block = bytes.peek(block_size);
  return block.size() == block_size && block.substr(257, 5) == "ustar" &&
         block.substr(0, 265).find('\0') != std::string_view::npos;
}

TarMember::TarMember(ByteStream& archive, Wanted wanted) : archive_(archive), wanted_(wanted) {
  std::optional<std::string> name = find_wanted();
  if (!name) {
    const std::string stem = wanted == Wanted::vectors ? "NAME/NAME_b" : "NAME/NAME";
    throw TextFault{"the tar archive has no member such as " + stem + ".mtx or " + stem +
                    ".rb; unpack it, and give the file itself"};
  }
  name_ = std::move(*name);
}

Count TarMember::fetch(char* to, Count size) {
  if (ended_) return 0;
  const Count count = std::min(size, left_);
  read_exactly(to, count);
  left_ -= count;
  if (count == size) return count;

  ended_ = true;
  if (const auto other = find_wanted()) {
    throw TextFault{"the tar archive also holds " + quote(*other) +
                    "; unpack it, and give one of the files"};
  }
  return count;
}

std::optional<std::string> TarMember::find_wanted() {
  std::optional<std::string> name = find_file();
  while (name && !is_wanted(*name, wanted_)) name = find_file();
  return name;
}

std::optional<std::string> TarMember::find_file() {
  std::array<char, 32 * block_size> scratch{};
  for (Overrides overrides;;) {
    for (left_ += std::exchange(padding_, 0); left_ > 0;) {
      const Count count = std::min(left_, std::ssize(scratch));
      read_exactly(scratch.data(), count);
      left_ -= count;
    }
    read_exactly(scratch.data(), block_size);
    const MemberHeader header{{scratch.data(), block_size}};
    if (header.block.find_first_not_of('\0') == std::string_view::npos) break;
    header.check();

    const Overrides own = std::exchange(overrides, {});
    left_ = own.size ? *own.size : header.size();
    padding_ = round_up(left_, block_size) - left_;
    if (header.type() == '0' || header.type() == '\0') return own.name.value_or(header.name());
    if (header.type() == 'x') overrides.add_pax_records(read_member());
    if (header.type() == 'L') {
      const std::string name = read_member();
      overrides.name = name.substr(0, name.find('\0'));
    }
  }
  // A gzip file's checksum comes last.
  while (archive_.read(scratch.data(), std::ssize(scratch)) > 0) {
  }
  return std::nullopt;
}

std::string TarMember::read_member() {
  constexpr Count longest_description = Count{1} << 20;
  if (left_ > longest_description) throw damaged();
  std::string bytes(std::exchange(left_, 0), '\0');
  read_exactly(bytes.data(), std::ssize(bytes));
  return bytes;
}

void TarMember::read_exactly(char* to, Count size) {
  if (archive_.read(to, size) != size) throw damaged();
}

}  // namespace cholfact
