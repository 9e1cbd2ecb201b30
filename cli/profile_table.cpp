#include "profile_table.hpp"

#include <algorithm>
#include <array>
#include <iomanip>
#include <sstream>

namespace cholfact::cli {
namespace {

/// The last of these has no floor.
constexpr std::array<std::string_view, 5> kinds{"assembly", "potrf", "trsm", "update", "waiting"};

/// The levels near the root get a row each. The deeper ones share as many rows again.
constexpr int single_levels = 16;

constexpr int label_width = 14;
constexpr int time_width = 10;

using Row = std::array<ProfileEntry, kinds.size()>;

Row sum_of_levels(std::span<const ProfileEntry> profile, int first, int last) {
  Row row;
  for (const ProfileEntry& entry : profile) {
    if (entry.level < first || entry.level > last) continue;
    ProfileEntry& sum = row.at(std::find(kinds.begin(), kinds.end(), entry.work) - kinds.begin());
    sum.seconds += entry.seconds;
    sum.flops += entry.flops;
    sum.bytes += entry.bytes;
    sum.floor_seconds += entry.floor_seconds;
  }
  return row;
}

std::string needs_of(const ProfileEntry& entry) {
  std::ostringstream text;
  text << std::setprecision(3);
  if (entry.bytes > 0) text << entry.bytes << " bytes" << (entry.flops > 0 ? ", " : "");
  if (entry.flops > 0) text << entry.flops << " flops";
  return text.str();
}

std::ostream& start_row(const std::string& label, std::ostream& out) {
  return out << '\n' << std::left << std::setw(label_width) << label << std::right;
}

void print_time(double seconds, std::ostream& out) {
  out << ' ' << std::setw(time_width - 1) << std::fixed << std::setprecision(3) << 1e3 * seconds;
}

void print_row(const std::string& label, const Row& row, std::ostream& out) {
  start_row(label, out);
  for (const ProfileEntry& entry : row) {
    print_time(entry.seconds, out);
    if (&entry != &row.back()) print_time(entry.floor_seconds, out);
  }
}

}  // namespace

void print_profile(std::span<const ProfileEntry> profile, std::ostream& out) {
  start_row("milliseconds", out);
  for (const std::string_view kind : kinds) {
    out << std::setw(time_width) << kind;
    if (kind != kinds.back()) out << std::setw(time_width) << "floor";
  }

  int deepest = -1;
  for (const ProfileEntry& entry : profile) deepest = std::max(deepest, entry.level);
  const int group = deepest / single_levels;
  for (int last = deepest; last >= 0;) {
    const int first = last < single_levels ? last : std::max(single_levels, last - group + 1);
    const std::string range =
        (first < last ? std::to_string(first) + "-" : "") + std::to_string(last);
    print_row("level " + range, sum_of_levels(profile, first, last), out);
    last = first - 1;
  }
  const Row all = sum_of_levels(profile, 0, deepest);
  print_row("all levels", all, out);
  start_row("floors from", out);
  for (const ProfileEntry& entry : std::span(all).first(kinds.size() - 1)) {
    out << std::setw(2 * time_width) << needs_of(entry);
  }

  out << '\n';
  for (const ProfileEntry& entry : profile) {
    if (entry.level >= 0) continue;
    print_time(entry.seconds, start_row(entry.work, out));
    if (entry.floor_seconds > 0) print_time(entry.floor_seconds, out);
    if (entry.bytes > 0) out << "  " << needs_of(entry);
  }
  out << '\n';
}

}  // namespace cholfact::cli
