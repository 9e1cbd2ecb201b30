#include <numeric>

#include "comm/node_memory.hpp"
#include "comm/route.hpp"
#include "mpi/world.hpp"

namespace cholfact::test {
namespace {

using mpi::Communicator;

TEST(NodeMemory, ExistsIfAnyRankWantsItAndThereIsRoom) {
  constexpr Count size = 100'001;
  on_ranks(3, [&](const Communicator& ranks) {
    const Communicator node = ranks.node();
    EXPECT_FALSE(mpi::NodeMemory(node, ranks.rank(), size, false).exists());
    EXPECT_FALSE(mpi::NodeMemory(node, ranks.rank(), Count{1} << 50, true).exists());
    const mpi::NodeMemory memory(node, ranks.rank(), size, ranks.rank() == 1);
    EXPECT_TRUE(memory.exists());
    if (!memory.exists()) return;
    std::iota(memory.own(), memory.own() + size, ranks.rank());
    memory.synchronize();
    MPI_Barrier(ranks.handle());
    memory.synchronize();
    for (const int rank : {0, 1, 2}) EXPECT_EQ(memory.of(rank)[size - 1], size - 1 + rank);
  });
}

TEST(NodeMemory, ARankDoesNotWaitForEverForOneThatWaitsForIt) {
  on_ranks(2, [&](const Communicator& ranks) {
    const Communicator node = ranks.node();
    std::optional<mpi::NodeMemory> memory(std::in_place, node, ranks.rank(), 100'000, true);
    EXPECT_TRUE(memory->exists());
    if (ranks.leads()) memory.reset();
    MPI_Barrier(ranks.handle());
  });
}

TEST(Messages, OverTwoGibibytesArrive) {
  on_ranks(2, [&](const Communicator& ranks) {
    // The sender's pages stay untouched but for the marks, and so take little memory.
    constexpr Count size = (Count{1} << 28) + 5;
    constexpr Count step = (size - 1) / 20;
    const Buffer buffer(size, "a long message");
    mpi::Messages messages(ranks, {1, size * scalar_bytes});
    if (ranks.rank() == 0) {
      for (Count i = 0; i < size; i += step) buffer.data()[i] = static_cast<Scalar>(i + 1);
      messages.send(buffer.data(), size, 1, mpi::Tag::setup);
    } else {
      messages.receive(buffer.data(), size, 0, mpi::Tag::setup);
    }
    messages.wait();
    for (Count i = 0; i < size; i += step) EXPECT_EQ(buffer.data()[i], static_cast<Scalar>(i + 1));
    EXPECT_EQ(buffer.data()[size - 1], size);
  });
}

}  // namespace
}  // namespace cholfact::test
