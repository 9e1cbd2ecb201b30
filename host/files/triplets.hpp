#pragma once

#include <deque>
#include <map>

#include "files/matrix_parser.hpp"
#include "files/table.hpp"

namespace cholfact {

/// Parses a table in which each value follows its place, on one thread. A place is a row and a
/// column, a node and a dof for each of those, or a column after a row that has been named.
class TripletParser : public MatrixParser {
 public:
  /// Reads the whole file, since only that shows the size. Table describes `comments`.
  TripletParser(LineReader& reader, std::string_view comments);

  void read_entries(Entries& entries, Workers& workers) override;

 private:
  void read_pairs(const Table::Row* row);
  void read_lines(const Table::Row* row);
  void add_line(const Lines& place, const Cells& cells);
  void add(const Entry& entry);
  void number_unknowns();
  void take_size(const Lines& place, const std::vector<Count>& size, bool is_whole);

  LineReader& reader_;
  Table table_;
  /// With the file's own numbers, of which these are the least and the largest.
  std::deque<Entry> found_;
  Index least_ = 1;
  Index largest_ = 0;
  /// The numbers that pairs of a node and a dof were given as they came.
  std::map<std::pair<Count, Count>, Index> unknowns_;
  Count next_label_ = none;
};

}  // namespace cholfact
