#include "files/matrix_market.hpp"

#include <algorithm>
#include <limits>

#include "files/fields.hpp"

namespace cholfact {
namespace {

using Symmetry = Header::Symmetry;

std::string lower_case(std::string_view word) {
  std::string result(word);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::string keyword(const Lines& place, Fields& fields,
                    std::initializer_list<std::string_view> choices) {
  const std::string_view field = fields.word();
  std::string word = lower_case(field);
  if (std::find(choices.begin(), choices.end(), word) == choices.end()) {
    std::string list;
    for (const std::string_view choice : choices) list += text(list.empty() ? "" : ", ", choice);
    place.refuse("the banner has ", quote(field), " where it needs one of: ", list);
  }
  return word;
}

/// The next line that is neither blank nor a comment, or no fields if there is none.
template <class Reader>
Fields next_data(Reader& reader, const Lines& place) {
  while (const auto line = reader.next()) {
    const Fields fields(place, *line);
    if (!fields.empty() && !fields.is_comment()) return fields;
  }
  return {place, {}};
}

Count count_data_lines(Lines lines, Count all) {
  // Blanks, line ends and the comment sign come before signs and digits in ASCII. Most passages
  // have no line that starts with one of them, and that is quick to see.
  const std::string_view s = lines.unread();
  const auto is_doubtful = [&](Count i) { return (s[i] == '\n') & (s[i + 1] <= '%'); };
  if (s.empty() || (s[0] > '%' && count_where(std::ssize(s) - 1, is_doubtful) == 0)) return all;
  Count count = 0;
  while (!next_data(lines, lines).empty()) ++count;
  return count;
}

Index take_index(const Lines& place, Fields& fields, const char* what, Index size) {
  const Count number = fields.count(what, size);
  if (number == 0) {
    place.refuse("the ", what, " is 0: the file looks 0-based, but the format counts from 1");
  }
  return static_cast<Index>(number - 1);
}

// Flattened, since calls for each field would take as long as the parsing.
[[gnu::flatten]] void parse_coordinates(const Header& header, Lines lines,
                                        std::span<Entry> entries) {
  for (Entry& entry : entries) {
    Fields fields = next_data(lines, lines);
    entry.row = take_index(lines, fields, "row", header.rows);
    entry.column = take_index(lines, fields, "column", header.columns);
    entry.value = header.has_values ? fields.value() : 0;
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
    Fields fields = next_data(lines, lines);
    entry = {row++, column, fields.value()};
    fields.expect_end();
  }
}

}  // namespace

MatrixMarketParser::MatrixMarketParser(LineReader& reader) : reader_(reader) {
  header_.name = reader.name();
  read_banner();
  read_size();
}

void MatrixMarketParser::read_banner() {
  const Lines& place = reader_.place();
  const auto line = reader_.next();
  if (!line) place.refuse("the file is empty");
  Fields fields(place, *line);
  if (lower_case(fields.word()) != "%%matrixmarket") {
    place.refuse("not a Matrix Market file: it does not start with %%MatrixMarket");
  }
  keyword(place, fields, {"matrix"});
  is_array_ = keyword(place, fields, {"coordinate", "array"}) == "array";
  const std::string field =
      keyword(place, fields, {"real", "double", "integer", "pattern", "complex"});
  if (field == "complex") place.refuse("the matrix is complex; only real ones are supported");
  header_.has_values = field != "pattern";
  if (is_array_ && !header_.has_values) place.refuse("an array file cannot be a pattern");
  const std::string symmetry =
      keyword(place, fields, {"general", "symmetric", "hermitian", "skew-symmetric"});
  header_.symmetry = symmetry == "general"          ? Symmetry::general
                     : symmetry == "skew-symmetric" ? Symmetry::skew
                                                    : Symmetry::symmetric;
}

void MatrixMarketParser::read_size() {
  const Lines& place = reader_.place();
  Fields fields = next_data(reader_, place);
  if (fields.empty()) place.refuse("the file ends before its size line");
  constexpr Count most_rows = std::numeric_limits<Index>::max() - 1;
  header_.rows = static_cast<Index>(fields.count("number of rows", most_rows));
  header_.columns = static_cast<Index>(fields.count("number of columns", most_rows));
  if (header_.symmetry != Symmetry::general && header_.rows != header_.columns) {
    place.refuse("the matrix is not square: it is ", header_.rows, " x ", header_.columns);
  }
  header_.entry_count = is_array_
                            ? values_before(header_, header_.columns)
                            : fields.count("number of entries", std::numeric_limits<Count>::max());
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
      parse_coordinates(header_, passage.lines, batch);
    }
    entries.add(passage.number, batch);
  });
  if (found != declared) {
    reader_.place().refuse("the file declares ", declared, " entries but holds ", found);
  }
}

}  // namespace cholfact
