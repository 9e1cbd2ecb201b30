#include "comm/route.hpp"

#include <functional>

#include "support/double_double.hpp"

namespace cholfact::mpi {
namespace {

void extend(Transfer& transfer, int peer, Run run) {
  transfer.peer = peer;
  transfer.size += run.length;
  if (!transfer.runs.empty() &&
      transfer.runs.back().begin + transfer.runs.back().length == run.begin) {
    transfer.runs.back().length += run.length;
  } else {
    transfer.runs.push_back(run);
  }
}

/// Returns the end of what it wrote.
template <class Value>
Value* pack(const Transfer& transfer, Columns<const Value> from, Index columns, Value* packed) {
  for (Index j = 0; j < columns; ++j) {
    for (const Run run : transfer.runs) {
      packed = std::copy_n(from.data + j * from.stride + run.begin, run.length, packed);
    }
  }
  return packed;
}

/// Returns the end of what it read.
template <class Value>
const Value* unpack(const Transfer& transfer, const Value* packed, Columns<Value> to, Index columns,
                    Arrival arrival) {
  for (Index j = 0; j < columns; ++j) {
    for (const Run run : transfer.runs) {
      Value* const target = to.data + j * to.stride + run.begin;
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
  for (const auto* transfers : {&out, &in}) {
    for (const Transfer& transfer : *transfers) traffic.bytes += transfer.size * scalar_bytes;
  }
  return traffic;
}

void RouteBuilder::add(Spot from, Spot to, Count length) {
  auto& [out, in] = transfers_[{from.rank, to.rank}];
  extend(out, to.rank, {from.index, length});
  extend(in, from.rank, {to.index, length});
}

Mover::Mover(const Communicator& communicator, Traffic most, Index columns)
    : rank_(communicator.rank()),
      staging_(most.bytes / scalar_bytes * columns, "messages"),
      messages_(communicator, {most.messages, most.bytes * columns}) {}

template <class Value>
void Mover::move(const std::vector<Transfer>& out, const std::vector<Transfer>& in,
                 Columns<const Value> from, Columns<Value> to, Index columns, Arrival arrival) {
  auto* const staging = reinterpret_cast<Value*>(staging_.data());
  Value* next = staging;
  Value* own = nullptr;
  for (const Transfer& transfer : in) {
    if (transfer.peer == rank_) {
      own = next;
    } else {
      messages_.receive(next, transfer.size * columns, transfer.peer, Tag::route);
    }
    next += transfer.size * columns;
  }
  for (const Transfer& transfer : out) {
    if (transfer.peer == rank_) {
      pack(transfer, from, columns, own);
    } else {
      const Value* const packed = std::exchange(next, pack(transfer, from, columns, next));
      messages_.send(packed, transfer.size * columns, transfer.peer, Tag::route);
      messages_.test();
    }
  }
  messages_.wait();
  const Value* arrived = staging;
  for (const Transfer& transfer : in) arrived = unpack(transfer, arrived, to, columns, arrival);
}

using Transfers = const std::vector<Transfer>&;
template void Mover::move(Transfers, Transfers, Columns<const Scalar>, Columns<Scalar>, Index,
                          Arrival);
template void Mover::move(Transfers, Transfers, Columns<const DoubleDouble>, Columns<DoubleDouble>,
                          Index, Arrival);

}  // namespace cholfact::mpi
