#include "files/fortran_format.hpp"

#include <algorithm>

#include "files/text_source.hpp"

namespace cholfact {
namespace {

class FormatParser {
 public:
  explicit FormatParser(std::string_view source)
      : letters_(lower_case(source)), format_{std::string(source), {}, {}} {
    std::erase_if(letters_, is_blank);
  }

  std::optional<FortranFormat> parse() {
    while (at_ < letters_.size()) {
      if (!take(',') && !take_item()) return std::nullopt;
    }
    if (!groups_.empty() || format_.fields.empty()) return std::nullopt;
    return std::move(format_);
  }

 private:
  /// Something that is repeated, and where it starts.
  struct Group {
    Count repeats;
    Count first_field;
    Count first_column;
  };

  static constexpr Count longest_line = TextBlock::capacity;

  bool take(char letter) {
    if (at_ == letters_.size() || letters_[at_] != letter) return false;
    ++at_;
    return true;
  }

  std::optional<int> take_number() {
    std::optional<int> number;
    for (; at_ < letters_.size() && is_digit(letters_[at_]); ++at_) {
      number = std::min<int>(10 * number.value_or(0) + (letters_[at_] - '0'), longest_line + 1);
    }
    return number;
  }

  bool take_item() {
    if (take(')')) return close_group();
    // A colon, BN, S, SP and SS change nothing in what is read here.
    if (take(':')) return true;
    if (take('b')) return take('n');
    if (take('s')) return take('p') || take('s') || at_ < letters_.size();
    const int sign = take('-') ? -1 : 1;
    const std::optional<int> number = take_number();
    if (number && take('p')) {
      format_.notation.scale_factor = sign * *number;
      return true;
    }
    if (sign < 0 || number == 0) return false;
    groups_.push_back({number.value_or(1), std::ssize(format_.fields), column_});
    if (take('(')) return true;
    if (take('x')) {
      ++column_;
    } else if (!take_field()) {
      return false;
    }
    return close_group();
  }

  bool take_field() {
    const bool is_whole = take('i');
    if (take('e')) {
      if (!take('s')) take('n');
    } else if (!is_whole && !take('d') && !take('f') && !take('g')) {
      return false;
    }
    const int width = take_number().value_or(0);
    const int decimals = take('.') ? take_number().value_or(0) : 0;
    if (take('e')) take_number();
    if (!is_whole) format_.notation.implied_decimals = decimals;
    format_.fields.push_back({static_cast<Index>(column_), static_cast<Index>(column_ + width)});
    column_ += width;
    return width > 0;
  }

  bool close_group() {
    if (groups_.empty()) return false;
    const Group group = groups_.back();
    groups_.pop_back();
    const auto width = static_cast<Index>(column_ - group.first_column);
    column_ = group.first_column + group.repeats * width;
    if (column_ > longest_line) return false;
    std::vector<Range>& fields = format_.fields;
    const Count copies = (group.repeats - 1) * (std::ssize(fields) - group.first_field);
    for (Count k = 0; k < copies; ++k) {
      const Range earlier = fields[group.first_field + k];
      fields.push_back({earlier.begin + width, earlier.end + width});
    }
    return true;
  }

  std::string letters_;
  std::size_t at_ = 0;
  std::vector<Group> groups_;
  Count column_ = 0;
  FortranFormat format_;
};

}  // namespace

std::optional<FortranFormat> parse_fortran_format(std::string_view source) {
  return FormatParser(source).parse();
}

}  // namespace cholfact
