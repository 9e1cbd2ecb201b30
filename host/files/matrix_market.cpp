#include "files/matrix_market.hpp"

#include <algorithm>
#include <limits>

#include "files/fields.hpp"

namespace cholfact {
namespace {

using Symmetry = Header::Symmetry;

constexpr std::string_view banner_word = "matrixmarket";

/// Editors and printf change the number of a banner's percent signs.
std::string_view without_percent_signs(std::string_view line) {
  return line.substr(std::min(line.find_first_not_of("% \t"), line.size()));
}

std::string keyword(const Lines& place, Fields& fields,
                    std::initializer_list<std::string_view> choices) {
  const std::string_view field = fields.word();
  std::string word = lower_case(field);
  if (std::find(choices.begin(), choices.end(), word) == choices.end()) {
    std::string list;
    for (const std::string_view choice : choices) list += text(list.empty() ? "" : ", ", choice);
    place.refuse("the banner has ", quote(field), " where it needs one of: ", list,
                 hint_for(field));
  }
  return word;
}

template <class Reader>
Fields next_data(Reader& reader) {
  return {reader.place(), next_data_line(reader).value_or("")};
}

Count count_data_lines(Lines lines, Count all) {
  // Blanks, line ends and the comment signs come before signs and digits in ASCII. Most passages
  // have no line that starts with one of them, and that is quick to see.
  const std::string_view s = lines.unread();
  const auto is_doubtful = [&](Count i) { return int{s[i] == '\n'} & int{s[i + 1] <= '%'}; };
  if (s.empty() || (s[0] > '%' && count_where(std::ssize(s) - 1, is_doubtful) == 0)) return all;
  Count count = 0;
  while (next_data_line(lines)) ++count;
  return count;
}

// Flattened, since calls for each field would take as long as the parsing.
[[gnu::flatten]] void parse_coordinates(const Header& header, bool is_vector, Lines lines,
                                        std::span<Entry> entries) {
  for (Entry& entry : entries) {
    Fields fields = next_data(lines);
    entry.row = fields.index("row", header.rows);
    entry.column = is_vector ? 0 : fields.index("column", header.columns);
    entry.value = header.has_values ? fields.value() : 1;
    fields.expect_end();
  }
}

/// The first row of this column that an array file stores.
Index top_row(const Header& header, Index column) {
  if (header.symmetry == Symmetry::general) return 0;
  return header.symmetry == Symmetry::skew ? column + 1 : column;
}

/// How many values an array file stores before this column.
Count values_before(const Header& header, Count column) {
  if (header.symmetry == Symmetry::general) return column * header.rows;
  return column * (header.rows - top_row(header, 0)) - column * (column - 1) / 2;
}

/// `first` is the number of the first of these values in the file, from 0.
void parse_array(const Header& header, Lines lines, Count first, std::span<Entry> entries) {
  // Finds its column bit by bit.
  Index column = 0;
  for (Index step = Index{1} << 30; step > 0; step /= 2) {
    if (step < header.columns - column && values_before(header, column + step) <= first) {
      column += step;
    }
  }
  auto row = static_cast<Index>(top_row(header, column) + first - values_before(header, column));
  for (Entry& entry : entries) {
    if (row == header.rows) row = top_row(header, ++column);
    Fields fields = next_data(lines);
    entry = {row++, column, fields.value()};
    fields.expect_end();
  }
}

}  // namespace

bool MatrixMarketParser::is_banner(const Lines& place, std::string_view line) {
  if (lower_case(trimmed(line).substr(0, 14)) == "%%matrixmarket") return true;
  // A comment may start with the same word.
  Fields fields(place, without_percent_signs(line));
  if (lower_case(fields.word()) != banner_word) return false;
  const std::string object = lower_case(fields.word());
  return object == "matrix" || object == "vector";
}

MatrixMarketParser::MatrixMarketParser(LineReader& reader) : reader_(reader) {
  header_.name = reader.name();
  read_banner();
  read_size();
}

void MatrixMarketParser::read_banner() {
  const Lines& place = reader_.place();
  Fields fields(place, without_percent_signs(reader_.next().value()));
  keyword(place, fields, {banner_word});
  is_vector_ = keyword(place, fields, {"matrix", "vector"}) == "vector";
  is_array_ = keyword(place, fields, {"coordinate", "array"}) == "array";
  const std::string field =
      keyword(place, fields,
              {"real", "double", "float", "integer", "unsigned-integer", "pattern", "complex"});
  if (field == "complex") place.refuse("the matrix is complex; only real ones are supported");
  header_.has_values = field != "pattern";
  if (is_array_ && !header_.has_values) place.refuse("an array file cannot be a pattern");
  if (is_vector_) return;
  const std::string symmetry =
      keyword(place, fields, {"general", "symmetric", "hermitian", "skew-symmetric"});
  header_.symmetry = symmetry == "general"          ? Symmetry::general
                     : symmetry == "skew-symmetric" ? Symmetry::skew
                                                    : Symmetry::symmetric;
}

void MatrixMarketParser::read_size() {
  const Lines& place = reader_.place();
  is_from_amgx_ = reader_.ahead().unread().starts_with("%%AMGX") ||
                  reader_.ahead().unread().starts_with("%%NVAMG");
  Fields fields = next_data(reader_);
  if (!fields.has_data()) place.refuse("the file ends before its size line");
  header_.rows = order_in(place, fields.word(), "number of rows");
  // Some programs give a vector a matrix's size line and entries.
  Fields rest = fields;
  if (!is_array_) rest.word();
  is_vector_ &= !rest.has_data();
  header_.columns = is_vector_ ? 1 : order_in(place, fields.word(), "number of columns");
  header_.check_shape(place);
  header_.entry_count = values_before(header_, header_.columns);
  if (is_array_ && !fields.has_data()) return;
  const Count count =
      count_in(place, fields.word(), "number of entries", std::numeric_limits<Count>::max());
  if (!is_array_) header_.entry_count = count;
  if (count != header_.entry_count && count != Count{header_.rows} * header_.columns)
    place.refuse("an array of this shape has ", header_.entry_count, " entries, not ", count);
  fields.expect_end();
}

void MatrixMarketParser::read_entries(Entries& entries, Workers& workers) {
  const Count declared = header_.entry_count;
  PerWorker<Array<Entry>> batches(workers);
  const Count found = reader_.parse_rest(workers, count_data_lines, [&](const Passage& passage) {
    // Lines beyond the declared number are only counted.
    const Count size = std::min(passage.records, declared - passage.records_before);
    if (size <= 0) return;
    Array<Entry>& batch = batches.own();
    resize_scratch(batch, size);
    if (is_array_) {
      parse_array(header_, passage.lines, passage.records_before, batch);
    } else {
      parse_coordinates(header_, is_vector_, passage.lines, batch);
    }
    entries.add(passage.number, batch);
  });
  if (found != declared) {
    reader_.place().refuse("the file declares ", declared, " entries but holds ", found,
                           is_from_amgx_ && found > declared
                               ? "; move the vectors that AMGX appends to a file for --rhs, and "
                                 "any diagonal among the entries"
                               : "");
  }
}

}  // namespace cholfact
