#include "support/cgroups.hpp"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <limits>

#include "support/arithmetic.hpp"

namespace cholfact {
namespace {

using Words = std::vector<std::string>;

Words split(const std::string& line, std::string_view separators) {
  Words words;
  for (std::size_t begin = line.find_first_not_of(separators); begin != std::string::npos;) {
    const std::size_t end = line.find_first_of(separators, begin);
    words.push_back(line.substr(begin, end - begin));
    begin = line.find_first_not_of(separators, end);
  }
  return words;
}

Words lines_in(const std::string& path) {
  std::ifstream file(path);
  Words lines;
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

bool lists(const std::string& with_commas, std::string_view name) {
  return std::ranges::count(split(with_commas, ","), name) > 0;
}

std::optional<Count> to_number(const Words& words, std::size_t place) {
  Count number = 0;
  if (place >= words.size()) return std::nullopt;
  const std::string& word = words[place];
  const auto result = std::from_chars(word.data(), word.data() + word.size(), number);
  return result.ec == std::errc{} ? std::optional(number) : std::nullopt;
}

/// The path of the process's group in a controller's hierarchy, or in version 2's for no name.
std::optional<std::string> own_group(std::string_view controller, const std::string& root) {
  // Each line is number:controllers:path.
  for (const std::string& line : lines_in(root + "/proc/self/cgroup")) {
    const std::size_t begin = line.find(':') + 1;
    const std::size_t end = line.find(':', begin);
    if (end == std::string::npos) continue;
    if (controller.empty() ? begin == end : lists(line.substr(begin, end - begin), controller)) {
      return line.substr(end + 1);
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> cgroup_folders(std::string_view controller, const std::string& root) {
  std::vector<std::string> folders;
  for (const std::string& line : lines_in(root + "/proc/self/mountinfo")) {
    if (line.find(" - cgroup") == std::string::npos) continue;
    const Words mount = split(line, " ");
    const bool is_unified = line.find(" - cgroup2 ") != std::string::npos;
    if (mount.size() < 5 || !(is_unified || lists(mount.back(), controller))) continue;
    const std::optional<std::string> group = own_group(is_unified ? "" : controller, root);
    if (!group) continue;

    // A container's mount shows the hierarchy only from some group down.
    const std::string& top = mount[3];
    folders.push_back(root + mount[4]);
    if (!group->starts_with(top)) continue;
    for (const std::string& name : split(group->substr(top.size()), "/")) {
      folders.push_back(folders.back() + '/' + name);
    }
  }
  return folders;
}

std::optional<Count> number_in(const std::string& path, std::string_view key) {
  for (const std::string& line : lines_in(path)) {
    if (!line.starts_with(key)) continue;
    const Words words = split(line, " \t:");
    if (key.empty()) return to_number(words, 0);
    if (words.front() == key) return to_number(words, 1);
  }
  return std::nullopt;
}

std::optional<int> cgroup_cores(const std::string& root) {
  std::optional<int> cores;
  const auto note = [&](std::optional<Count> quota, std::optional<Count> period) {
    if (quota.value_or(0) <= 0 || period.value_or(0) <= 0) return;
    const Count most = cores.value_or(std::numeric_limits<int>::max());
    cores = static_cast<int>(std::min(most, divide_up(*quota, *period)));
  };
  for (const std::string& folder : cgroup_folders("cpu", root)) {
    note(number_in(folder + "/cpu.cfs_quota_us"), number_in(folder + "/cpu.cfs_period_us"));
    for (const std::string& line : lines_in(folder + "/cpu.max")) {
      const Words words = split(line, " ");
      note(to_number(words, 0), to_number(words, 1));
    }
  }
  return cores;
}

}  // namespace cholfact
