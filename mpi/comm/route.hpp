#pragma once

#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "comm/messages.hpp"
#include "support/buffer.hpp"
#include "support/view.hpp"

namespace cholfact::mpi {

/// Consecutive items of an array.
struct Run {
  Count begin = 0;
  Count length = 0;
};

/// The items that go to one peer or come from it, in their order of travel.
struct Transfer {
  int peer = 0;
  Count size = 0;
  std::vector<Run> runs;

  static auto members(auto& self) { return std::tie(self.peer, self.size, self.runs); }
};

/// One rank's part in moving items from arrays on some ranks to arrays on others, itself included.
struct Route {
  std::vector<Transfer> out;
  std::vector<Transfer> in;

  /// For one column. Its bytes are also the staging memory that a move needs.
  [[nodiscard]] Traffic traffic() const;

  static auto members(auto& self) { return std::tie(self.out, self.in); }
};

/// Collects moves between ranks, and sorts them into transfers.
class RouteBuilder {
 public:
  struct Spot {
    int rank = 0;
    Count index = 0;
  };

  /// `length` items go from the one spot on to the other.
  void add(Spot from, Spot to, Count length = 1);

  /// Calls take(out, in) with the two ends of each transfer, by sender and then by receiver.
  template <class Take>
  void hand_out(const Take& take) {
    for (auto& [ranks, ends] : transfers_) take(std::move(ends.first), std::move(ends.second));
  }

 private:
  std::map<std::pair<int, int>, std::pair<Transfer, Transfer>> transfers_;
};

enum class Arrival { replaces, adds };

/// Moves numbers along routes, a group of columns at a time. They are scalars or double-doubles.
class Mover {
 public:
  /// Takes all the memory for routes within this bound. A column of double-doubles counts as two.
  Mover(const Communicator& communicator, Traffic most, Index columns);

  /// Every rank with a transfer must take part. Sums are formed in a fixed order.
  template <class Value = Scalar>
  void forth(const Route& route, Columns<const Value> from, Columns<Value> to, Index columns,
             Arrival arrival = Arrival::replaces) {
    move(route.out, route.in, from, to, columns, arrival);
  }

  template <class Value = Scalar>
  void back(const Route& route, Columns<const Value> from, Columns<Value> to, Index columns,
            Arrival arrival = Arrival::replaces) {
    move(route.in, route.out, from, to, columns, arrival);
  }

 private:
  template <class Value>
  void move(const std::vector<Transfer>& out, const std::vector<Transfer>& in,
            Columns<const Value> from, Columns<Value> to, Index columns, Arrival arrival);

  int rank_;
  Buffer staging_;
  Messages messages_;
};

}  // namespace cholfact::mpi
