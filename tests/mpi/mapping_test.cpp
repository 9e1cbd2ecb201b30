#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "generators.hpp"
#include "layout/load.hpp"
#include "mapping/bundles.hpp"
#include "node.hpp"
#include "parts/divide.hpp"
#include "support/expectations.hpp"
#include "support/made_trees.hpp"
#include "support/problems.hpp"

// What is decided before any message is sent. These tests start no MPI.
namespace cholfact::test {
namespace {

using namespace mpi;

std::vector<RankPart> parts_of(const SymmetricMatrix& a, const AssemblyTree& tree, int ranks,
                               Index block_size) {
  return divide(a, tree, ranks, {block_size});
}

double imbalance(const Prediction& prediction) {
  double most = 0;
  double total = 0;
  for (const RankLoad& load : prediction.ranks) {
    most = std::max(most, load.flops);
    total += load.flops;
  }
  return most * static_cast<double>(prediction.ranks.size()) / total;
}

TEST(Grid, GivesEachPlaceARankOfItsOwnAndLeavesFewOut) {
  for (int count = 1; count <= 300; ++count) {
    const Grid grid({5, 5 + count}, 1);
    std::set<int> ranks;
    for (int row = 0; row < grid.rows(); ++row) {
      for (int column = 0; column < grid.columns(); ++column) {
        ranks.insert(grid.rank_at({row, column}));
      }
    }
    EXPECT_EQ(ranks.size(), grid.rows() * grid.columns());
    EXPECT_EQ(*ranks.begin(), 5);
    EXPECT_LT(*ranks.rbegin(), 5 + count);
    EXPECT_GT(std::ssize(ranks), 0.94 * count);
  }
}

TEST(Grid, AHalfPassesEachBlockToItselfOrItsPartner) {
  for (const int half : {1, 2, 3, 4, 6, 8, 15, 64}) {
    const Grid parent({0, 2 * half}, 3);
    const Grid child({half, 2 * half}, 3);
    for (Index i = 0; i < 100; ++i) {
      for (Index j = 0; j <= i; ++j) ASSERT_EQ(parent.owner(i, j) % half, child.owner(i, j) - half);
    }
  }
}

TEST(Subcubes, NestAndEndInWholeSubtrees) {
  for (const Problem& problem : small_problems()) {
    const AssemblyTree tree = tree_of(problem.a);
    for (const int count : {1, 2, 7, 16, 100}) {
      const std::vector<Range> ranks = map_to_subcubes(tree.fronts, count, 8);
      for (Index f = 0; f < tree.front_count(); ++f) {
        const Index parent = tree.fronts[f].parent;
        ASSERT_GT(ranks[f].size(), 0);
        ASSERT_EQ(overlap(ranks[f], parent == none ? Range{0, count} : ranks[parent]).size(),
                  ranks[f].size());
      }
    }
  }
}

TEST(Subcubes, EqualChildrenGetHalvesAndLopsidedOnesTheirProportion) {
  const auto ranks_of_children = [](Index first, Index second) {
    const MadeTree made = make_tree({{0, first, 50, 2}, {0, second, 50, 2}, {0, 100, 0, none}});
    const std::vector<Range> ranks =
        map_to_subcubes(made.tree.fronts, 16, 8, {.latency = 0, .slowdown = 1});
    EXPECT_EQ(ranks[2].size(), 16);
    return std::pair(ranks[0].size(), ranks[1].size());
  };
  EXPECT_EQ(ranks_of_children(400, 400), std::pair(8, 8));
  EXPECT_EQ(ranks_of_children(400, 620), std::pair(4, 12));
}

TEST(Subcubes, AThinChainStaysOnOneRank) {
  const AssemblyTree tree = tree_of(matrix_with(200'000, chain_edges(200'000)), Ordering::natural);
  for (const Range ranks : map_to_subcubes(tree.fronts, 64, 128)) ASSERT_EQ(ranks.size(), 1);
}

TEST(Bundles, ThinOutACrowdAndStayIndividual) {
  constexpr Index crowd = 20'000;
  for (const int count : {2, 5, 16}) {
    const auto [fronts, has_adopted] =
        bundle_crowds(make_hub_with_equal_terms(crowd, 2).tree, count);
    const std::vector<Range> ranks = map_to_subcubes(fronts, count, 8, {}, has_adopted);
    const Forest forest = forest_of(fronts);
    const auto bundles = forest.children(crowd);
    EXPECT_GE(std::ssize(bundles), count);
    EXPECT_LE(std::ssize(bundles), 5 * count);
    std::set<Index> owners;
    for (const Index bundle : bundles) {
      EXPECT_TRUE(has_adopted[bundle] && ranks[bundle].size() == 1);
      owners.insert(ranks[bundle].begin);
    }
    EXPECT_EQ(owners.size(), count);
  }
}

TEST(Bundles, LeaveAMeshAlone) {
  const AssemblyTree tree = tree_of(matrices::generate("laplace3d:16"));
  EXPECT_EQ(std::ranges::count(bundle_crowds(tree, 4).second, true), 0);
}

TEST(Prediction, BalancesGridsAndForestsOnAnyNumberOfRanks) {
  Options options;
  options.block_size = 32;
  options.ordering = Ordering::metis;
  for (const SymmetricMatrix& a : {matrices::generate("laplace3d:26"), matrix_with(100'000, {})}) {
    for (const int ranks : {2, 3, 7, 16}) EXPECT_LT(imbalance(predict(a, ranks, options)), 1.2);
  }
  EXPECT_EQ(predict(matrices::generate("laplace3d:16"), 4096, options).ranks.size(), 4096);
  EXPECT_THROW(predict(matrix_with(1, {}), 0), Error);
}

TEST(Parts, HoldEachFlopAndValueOnceAndLittleElse) {
  const SymmetricMatrix a = matrices::generate("laplace3d:22");
  const AssemblyTree tree = tree_of(a);
  double flops = 0;
  for (const Supernode& front : tree.fronts) flops += front.flops();
  for (const int ranks : {1, 6, 16}) {
    double shared_flops = 0;
    Count values = 0;
    int rank = 0;
    for (const RankPart& part : parts_of(a, tree, ranks, 24)) {
      shared_flops += load_of({part, rank++, MessageSizes::for_blocks(24, 1 << 30)}).flops;
      values += part.value_count;
      EXPECT_LE(part.subforest.tree.bytes(), 2 * tree.bytes() / ranks);
    }
    EXPECT_EQ(shared_flops, flops);
    EXPECT_EQ(values, std::ssize(a.values));
  }
}

TEST(Parts, ABalancedTreeExchangesUpdatesBetweenPairs) {
  std::vector<Supernode> fronts;
  for (const Index parent : {2, 2, 6, 5, 5, 6}) fronts.push_back({0, 200, 150, parent});
  fronts.push_back({0, 200, 0, none});
  const MadeTree made = make_tree(fronts);
  int rank = 0;
  for (const RankPart& part : parts_of(made.a, made.tree, 4, 16)) {
    ASSERT_EQ(part.shares.size(), 2);
    for (const int level : {0, 1}) {
      ASSERT_EQ(part.shares[level].sent.size(), 1);
      EXPECT_EQ(part.shares[level].sent.front().peer, rank ^ (1 << level));
    }
    ++rank;
  }
}

TEST(ShareLayout, StripsHoldTheStaircaseOnceAndWasteLittle) {
  const SymmetricMatrix a = matrix_with(1900, dense_edges(0, 1900));
  for (const RankPart& part : parts_of(a, tree_of(a, Ordering::natural), 6, 50)) {
    const Share& share = part.shares.at(0);
    const ShareLayout layout(share);
    std::vector<int> uses(layout.panel_size);
    for (Index j = 0; j < layout.column_count(); ++j) {
      for (Index i = 0; i < layout.row_count(); ++i) {
        if (share.rows[i] >= share.columns[j]) ++uses.at(layout.origin(j) + i);
      }
    }
    EXPECT_EQ(std::ranges::max(uses), 1);
    EXPECT_GT(std::ranges::count(uses, 1), 0.85 * static_cast<double>(uses.size()));
  }
}

/// What each rank sends when the first broadcasts so many scalars, in messages of 100.
std::vector<Count> scalars_passed_on(int count, Count size) {
  std::vector<int> ranks(count);
  std::iota(ranks.begin(), ranks.end(), 0);
  std::vector<Count> sent;
  for (const int rank : ranks) {
    ScheduleBuilder builder(rank, {800, 100});
    EXPECT_EQ(std::ssize(builder.broadcast(ranks, {0, size}, {})),
              rank == 0 ? 0 : divide_up<Count>(size, 100));
    sent.push_back(builder.finish().totals.bytes_sent / scalar_bytes);
  }
  return sent;
}

TEST(Broadcasts, NoRanksTrafficGrowsWithTheReceivers) {
  for (const int count : {2, 3, 8, 45}) {
    for (const Count size : {1, 100, 150, 5000}) {
      const std::vector<Count> sent = scalars_passed_on(count, size);
      EXPECT_EQ(std::reduce(sent.begin(), sent.end()), (count - 1) * size);
      EXPECT_LE(std::ranges::max(sent), size > 100 ? size : 2 * size);
    }
  }
}

TEST(Schedules, SendTheSameMessagesWhateverTheProcessor) {
  const SymmetricMatrix a = matrices::generate("laplace3d:14");
  int rank = 0;
  for (const RankPart& part : parts_of(a, tree_of(a), 6, 24)) {
    const RankPlan plan(part, rank++, {800, 100});
    const auto messages = [&](Arithmetic arithmetic) {
      std::vector<std::tuple<Lane, int, Index, Count>> all;
      for (const Task& task :
           plan.schedule(Phase::fronts, 1, [&](Index) { return arithmetic; }).tasks) {
        if (task.is_message())
          all.emplace_back(task.lane, task.message.peer, task.message.number, task.message.size);
      }
      return all;
    };
    EXPECT_FALSE(messages(Arithmetic::simd).empty());
    EXPECT_EQ(messages(Arithmetic::simd), messages(Arithmetic::offloaded));
    EXPECT_EQ(messages(Arithmetic::simd), messages(Arithmetic::device));
  }
}

TEST(Schedules, TheirTotalsAreKnownWithoutTheirTasks) {
  const SymmetricMatrix a = matrices::generate("laplace3d:14");
  const auto simd = [](Index) { return Arithmetic::simd; };
  int rank = 0;
  for (const RankPart& part : parts_of(a, tree_of(a), 6, 24)) {
    const RankPlan plan(part, rank++, {800, 100});
    const ScheduleTotals totals = plan.totals(Phase::fronts, simd);
    const Schedule schedule = plan.schedule(Phase::fronts, 1, simd);
    Count bytes = bytes_of(schedule.tasks);
    Count sent = 0;
    for (const Task& task : schedule.tasks) {
      bytes += bytes_of(task.operations, task.after, task.releases);
      sent += task.lane == Lane::outgoing ? task.message.size * scalar_bytes : 0;
      EXPECT_LE(task.message.offset + task.message.size, totals.wire_size);
    }
    EXPECT_GE(totals.bytes, bytes);
    EXPECT_LT(totals.bytes, bytes + bytes / 10);
    EXPECT_EQ(totals.bytes_sent, sent);
  }
}

TEST(Threads, NeverOutnumberTheCoresUnlessTheRanksDo) {
  const auto threads = [](const std::vector<Range>& cores_of_rank) {
    std::vector<cpu_set_t> allowed(cores_of_rank.size());
    for (std::size_t rank = 0; rank < allowed.size(); ++rank) {
      for (int core = cores_of_rank[rank].begin; core < cores_of_rank[rank].end; ++core) {
        CPU_SET(core, &allowed[rank]);
      }
    }
    std::vector<int> result(allowed.size());
    for (int rank = 0; rank < std::ssize(allowed); ++rank)
      result[rank] = fair_threads(allowed, rank);
    return result;
  };
  EXPECT_EQ(threads({{0, 16}}), std::vector{16});
  EXPECT_EQ(threads({{0, 16}, {0, 16}, {0, 16}}), std::vector(3, 5));
  EXPECT_EQ(threads({{0, 30}, {0, 30}, {0, 30}}), std::vector(3, 10));
  EXPECT_EQ(threads({{0, 8}, {8, 16}, {0, 8}}), (std::vector{4, 8, 4}));
  EXPECT_EQ(threads({{0, 1}, {0, 1}, {1, 2}}), std::vector(3, 1));
}

TEST(Node, RanksThatDrawOnOnePoolMustFitItTogether) {
  const std::vector<MemoryClaim> claims{{3 << 20, {1, 2}}, {4 << 20, {1, 2}}, {5 << 20, {1, 3}}};
  const auto check = [&](MemoryLimit limit) { require_shared_memory({&limit, 1}, claims); };
  EXPECT_NO_THROW(check({12 << 20, "the machine", 1}));
  EXPECT_NO_THROW(check({7 << 20, "a group", 2}));
  EXPECT_NO_THROW(check({5 << 20, "ulimit", 0}));
  EXPECT_TRUE(fails_with(ErrorKind::resource,
                         "on 2 ranks of a node: 7 MiB are needed, and a group leaves 6", [&] {
                           check({6 << 20, "a group", 2});
                         }));
}

}  // namespace
}  // namespace cholfact::test
