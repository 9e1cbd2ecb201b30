#pragma once

#include <map>
#include <string>

#include "cholfact/solver.hpp"

namespace cholfact::cli {

/// The choices of --ordering.
inline std::map<std::string, Ordering> ordering_names() {
  return {{"auto", Ordering::automatic},
          {"nd", Ordering::nd},
          {"metis", Ordering::metis},
          {"amd", Ordering::amd},
          {"natural", Ordering::natural}};
}

inline std::string name_of(Ordering ordering) {
  for (const auto& [name, named] : ordering_names()) {
    if (named == ordering) return name;
  }
  return "given";
}

}  // namespace cholfact::cli
