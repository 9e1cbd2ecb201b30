#pragma once

#include "factor/profile.hpp"
#include "support/thread_team.hpp"

namespace cholfact {

struct MeasuredRates : Rates {
  /// Times products and passes over memory on all of the team's threads.
  explicit MeasuredRates(const ThreadTeam& team);
};

}  // namespace cholfact
