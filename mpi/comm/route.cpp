#include "comm/route.hpp"

#include <functional>

namespace cholfact::mpi {
namespace {

void extend(Leg& leg, int peer, Run run) {
  leg.peer = peer;
  leg.size += run.length;
  if (!leg.runs.empty() && leg.runs.back().begin + leg.runs.back().length == run.begin) {
    leg.runs.back().length += run.length;
  } else {
    leg.runs.push_back(run);
  }
}

/// Returns the end of what it wrote.
Scalar* pack(const Leg& leg, Columns<const Scalar> from, Index columns, Scalar* packed) {
  for (Index j = 0; j < columns; ++j) {
    for (const Run run : leg.runs) {
      packed = std::copy_n(from.data + j * from.stride + run.begin, run.length, packed);
    }
  }
  return packed;
}

/// Returns the end of what it read.
const Scalar* unpack(const Leg& leg, const Scalar* packed, Columns<Scalar> to, Index columns,
                     Arrival arrival) {
  for (Index j = 0; j < columns; ++j) {
    for (const Run run : leg.runs) {
      Scalar* const target = to.data + j * to.stride + run.begin;
      if (arrival == Arrival::adds) {
        std::transform(packed, packed + run.length, target, target, std::plus());
      } else {
        std::copy_n(packed, run.length, target);
      }
      packed += run.length;
    }
  }
  return packed;
}

}  // namespace

Traffic Route::traffic() const {
  Traffic traffic{std::ssize(out) + std::ssize(in), 0};
  for (const auto* legs : {&out, &in}) {
    for (const Leg& leg : *legs) traffic.bytes += leg.size * scalar_bytes;
  }
  return traffic;
}

void RouteBuilder::add(Spot from, Spot to, Count length) {
  auto& [out, in] = legs_[{from.rank, to.rank}];
  extend(out, to.rank, {from.index, length});
  extend(in, from.rank, {to.index, length});
}

Mover::Mover(const Communicator& communicator, Traffic most, Index columns)
    : rank_(communicator.rank()),
      staging_(most.bytes / scalar_bytes * columns, "messages"),
      messages_(communicator, {most.messages, most.bytes * columns}) {}

void Mover::move(const std::vector<Leg>& out, const std::vector<Leg>& in,
                 Columns<const Scalar> from, Columns<Scalar> to, Index columns, Arrival arrival) {
  Scalar* next = staging_.data();
  Scalar* own = nullptr;
  for (const Leg& leg : in) {
    if (leg.peer == rank_) {
      own = next;
    } else {
      messages_.receive(next, leg.size * columns, leg.peer, Tag::route);
    }
    next += leg.size * columns;
  }
  for (const Leg& leg : out) {
    if (leg.peer == rank_) {
      pack(leg, from, columns, own);
    } else {
      const Scalar* const packed = std::exchange(next, pack(leg, from, columns, next));
      messages_.send(packed, leg.size * columns, leg.peer, Tag::route);
      messages_.test();
    }
  }
  messages_.wait();
  const Scalar* arrived = staging_.data();
  for (const Leg& leg : in) arrived = unpack(leg, arrived, to, columns, arrival);
}

}  // namespace cholfact::mpi
