#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cholfact/types.hpp"

// What Linux says of this process's limits. `root` stands before every path, for the tests.
namespace cholfact {

/// The folders of the process's control group and of those above it, in version 2 and in version
/// 1's hierarchy for this controller.
std::vector<std::string> cgroup_folders(std::string_view controller, const std::string& root = {});

/// The number that starts a file or, with a key, that follows the key on its line. A missing file
/// gives nothing, and so does a word such as "max".
std::optional<Count> number_in(const std::string& path, std::string_view key = {});

/// The cores that the groups' quotas of processor time amount to, rounded up.
std::optional<int> cgroup_cores(const std::string& root = {});

}  // namespace cholfact
