#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <numeric>

#include "gpu/queue.hpp"
#include "seam/plain_operations.hpp"
#include "solver/back_end.hpp"
#include "support/problems.hpp"
#include "support/reference.hpp"

namespace cholfact::test {
namespace {

/// The buffers and queues of whichever libaccel is linked.
class Queues : public testing::Test {
 protected:
  /// Where an operation finds its numbers and its lists, on the host or on the device.
  struct Arrays {
    [[nodiscard]] accel_operand at(Count offset, Count stride, const Count* rows = nullptr,
                                   const Count* columns = nullptr) const {
      return {is_single ? static_cast<void*>(reinterpret_cast<float*>(numbers) + offset)
                        : numbers + offset,
              stride, rows, columns, is_single ? 1 : 0};
    }

    Scalar* numbers;
    bool is_single;
    const Count* lists;
  };

  void SetUp() override {
    if (const std::string why = why_unavailable(); !why.empty()) GTEST_SKIP() << why;
    queue_.emplace(gpu_.emplace(Connection::Settings{.graph_batch = 5}));
  }

  static accel_operation operation(accel_operation_kind kind, Count rows, Count columns,
                                   Index depth = 0) {
    return {sizeof(accel_operation), kind, depth, rows, columns, {}, {}, {}, nullptr, 0};
  }

  /// Random numbers, which start with a matrix that is well conditioned, also as a triangle.
  void fill(Count size, Index order = 0, Index stride = 0) {
    numbers_ = random_vectors(static_cast<Index>(size), 1).values;
    for (Count j = 0; j < order; ++j) numbers_[j * stride + j] = 4 + 4 * std::sqrt(order);
  }

  void await(accel_lane lane) {
    for (++items_[lane]; queue_->ended(lane) < items_[lane];) {
    }
  }

  /// Runs make(arrays) directly and then as graphs, and compares all of the memory with plain
  /// loops.
  template <class Make>
  void expect_as_plain(const Make& make, bool is_single = false) {
    std::vector<Scalar> start = numbers_;
    for (std::size_t k = 0; k < start.size() && is_single; ++k) {
      const auto narrow = static_cast<float>(numbers_[k]);
      std::memcpy(reinterpret_cast<float*>(start.data()) + k, &narrow, sizeof narrow);
    }
    std::vector<Scalar> expected = start;
    stand_in::perform(make(Arrays{expected.data(), is_single, lists_.data()}));
    const Count size = std::ssize(numbers_);
    const GpuBuffer<Scalar> numbers = allocate_on_gpu(*gpu_, size);
    const GpuBuffer<Count> lists = upload(*gpu_, lists_);
    const GpuQueue::Batch batch =
        queue_->make_batch(std::array{make(Arrays{numbers.get(), is_single, lists.get()})});
    std::array<std::vector<Scalar>, 2> results{start, start};
    for (std::vector<Scalar>& result : results) {
      transfer(*gpu_, {result.data()}, {numbers.get()}, size);
      queue_->enqueue(ACCEL_URGENT, batch);
      await(ACCEL_URGENT);
      transfer(*gpu_, {numbers.get()}, {result.data()}, size);
    }
    ASSERT_FALSE(gpu_->has_failed()) << gpu_->failure();
    for (std::vector<Scalar>* all : {&expected, &results[0], &results[1]}) {
      if (is_single) widen_in_place(*all);
    }
    EXPECT_LE(relative_difference(results[0], expected), is_single ? 2e-6 : 1e-14);
    EXPECT_EQ(results[0], results[1]);
  }

  template <class Make>
  void expect_in_both_precisions(const Make& make) {
    expect_as_plain(make, false);
    expect_as_plain(make, true);
  }

  std::optional<Connection> gpu_;
  std::optional<GpuQueue> queue_;
  std::array<Count, ACCEL_LANE_COUNT> items_{};
  std::vector<Scalar> numbers_;
  std::vector<Count> lists_;
};

TEST_F(Queues, MoveEntriesThroughListsFromEachColumnsTop) {
  constexpr Count rows = 1100;
  constexpr Count columns = 5;
  fill(3 * rows * columns + 2 * rows);
  for (Count i = 0; i < rows; ++i) lists_.push_back(2 * i + i % 2);
  for (Count j = 0; j < columns; ++j) lists_.push_back((columns - 1 - j) * 2 * rows);
  for (Count j = 0; j < columns; ++j) lists_.push_back(j * j * 70);
  for (const accel_operation_kind kind : {ACCEL_CLEAR, ACCEL_ASSIGN, ACCEL_ADD}) {
    for (const bool scatters : {false, true}) {
      expect_in_both_precisions([&](const Arrays& on) {
        accel_operation op = operation(kind, rows, columns);
        op.a = on.at(0, 0, on.lists, on.lists + rows);
        op.c = on.at(2 * rows * columns + 1, rows + 3);
        if (scatters) std::swap(op.a, op.c);
        op.tops = on.lists + rows + columns;
        op.first_row = 3;
        return op;
      });
    }
  }
}

TEST_F(Queues, SubtractAnOuterProductFromAStaircaseAtAnyAlignment) {
  for (const auto& [rows, columns, depth] :
       {std::tuple(1, 1, 1), {64, 64, 16}, {130, 67, 75}, {2111, 1030, 3}}) {
    const Count stride = round_up(rows + columns + 8, 4);
    fill(stride * depth + Count{rows + 1} * columns);
    lists_.clear();
    for (Count j = 0; j < columns; ++j) lists_.push_back((columns - 1 - j) * (rows + 1));
    for (Count j = 0; j < columns; ++j) lists_.push_back(j / 40 * 100 + j % 40);
    for (const int skew : {0, 1, 3}) {
      SCOPED_TRACE(testing::Message() << rows << " rows, skew " << skew);
      expect_in_both_precisions(
          [&, rows = rows, columns = columns, depth = depth](const Arrays& on) {
            accel_operation op = operation(ACCEL_SUBTRACT_OUTER, rows, columns, depth);
            op.a = on.at(skew, stride);
            op.b = on.at(round_up(rows, 4) + skew, stride);
            op.c = on.at(stride * depth, rows, nullptr, skew == 0 ? on.lists : nullptr);
            op.tops = on.lists + columns;
            op.first_row = 5;
            return op;
          });
    }
  }
}

TEST_F(Queues, FactorAndSolveWithATriangleOfAnyOrder) {
  for (const Index n : {1, 31, 64, 200, 545}) {
    const Count stride = round_up(n + 1, 2);
    fill((stride + 72) * n, n, static_cast<Index>(stride));
    for (const auto& [kind, rows, columns] : {std::tuple(ACCEL_CHOLESKY, n, n),
                                              {ACCEL_SOLVE_RIGHT, 70, n},
                                              {ACCEL_SUBSTITUTE, n, 3},
                                              {ACCEL_SUBSTITUTE_TRANSPOSED, n, 3}}) {
      SCOPED_TRACE(testing::Message() << "order " << n << ", kind " << kind);
      accel_operation op = operation(kind, rows, columns);
      const auto make = [&](const Arrays& on) {
        op.a = on.at(0, stride);
        op.c =
            op.kind == ACCEL_CHOLESKY ? op.a : on.at(stride * n + 1, round_up<Count>(op.rows, 2));
        return op;
      };
      kind < ACCEL_SUBSTITUTE ? expect_in_both_precisions(make) : expect_as_plain(make);
    }
  }
}

TEST_F(Queues, MultiplyAnyNumberOfVectors) {
  constexpr Count stride = 701;
  fill(stride * 90);
  for (const accel_operation_kind kind : {ACCEL_SUBTRACT_PRODUCT, ACCEL_SUBTRACT_TRANSPOSED}) {
    for (const Index vectors : {1, 2, 7}) {
      expect_as_plain([&](const Arrays& on) {
        accel_operation op = kind == ACCEL_SUBTRACT_PRODUCT ? operation(kind, 700, vectors, 75)
                                                            : operation(kind, 75, vectors, 700);
        op.a = on.at(0, stride);
        op.b = on.at(75 * stride, stride);
        op.c = on.at(82 * stride, stride);
        return op;
      });
    }
  }
}

TEST_F(Queues, ALaneFollowsAnotherAndCopiesAreCounted) {
  constexpr Count size = 1000;
  constexpr Count rounds = 300;
  const GpuBuffer<Scalar> pinned = allocate_pinned(*gpu_, 2 * size);
  const GpuBuffer<Scalar> device = allocate_on_gpu(*gpu_, 2 * size);
  std::iota(pinned.get(), pinned.get() + size, 0);
  accel_operation op = operation(ACCEL_ADD, size, 1);
  op.a = {device.get(), 0, nullptr, nullptr, 0};
  op.c = {device.get() + size, 0, nullptr, nullptr, 0};
  const GpuQueue::Batch add = queue_->make_batch({&op, 1});

  queue_->enqueue_copy(ACCEL_INCOMING, pinned.get(), device.get(), size);
  queue_->follow(ACCEL_BULK, ACCEL_INCOMING, 0);
  for (Count round = 0; round < rounds; ++round) queue_->enqueue(ACCEL_BULK, add);
  queue_->follow(ACCEL_OUTGOING, ACCEL_BULK, rounds - 1);
  queue_->enqueue_copy(ACCEL_OUTGOING, device.get() + size, pinned.get() + size, size);
  await(ACCEL_OUTGOING);
  for (Count i = 0; i < size; ++i) ASSERT_EQ(pinned.get()[size + i], rounds * i);
  EXPECT_EQ(queue_->ended(ACCEL_BULK), rounds);
  EXPECT_EQ(gpu_->counters().bytes_to_device, size * scalar_bytes);
  EXPECT_EQ(gpu_->counters().bytes_from_device, size * scalar_bytes);
}

TEST_F(Queues, BuffersCountTowardTheLimitAndAreSearchedOnTheDevice) {
  Connection limited({.memory = 8000});
  GpuBuffer<Scalar> buffer = allocate_on_gpu(limited, 1000);
  EXPECT_THROW(allocate_on_gpu(limited, 1), Declined);
  const ConstView vectors{buffer.get(), 9, 100, 10};
  const Scalar bad = NAN;
  transfer(limited, {&bad}, {buffer.get() + 9}, 1);
  EXPECT_TRUE(is_finite_on_gpu(limited, vectors));
  transfer(limited, {&bad}, {buffer.get() + 998}, 1);
  EXPECT_FALSE(is_finite_on_gpu(limited, vectors));
  buffer.reset();
  EXPECT_EQ(limited.counters().device_bytes, 0);
}

TEST_F(Queues, RefuseOperandsThatDoNotSuitAnOperation) {
  const GpuBuffer<Scalar> buffer = allocate_on_gpu(*gpu_, 100);
  accel_operation good = operation(ACCEL_SOLVE_RIGHT, 2, 2);
  good.a = good.c = {buffer.get(), 4, nullptr, nullptr, 0};
  std::array<accel_operation, 6> bad{good, good, good, good, good, good};
  bad[0].a.stride = 3;
  bad[1].c.data = nullptr;
  bad[2].rows = -1;
  bad[3].kind = static_cast<accel_operation_kind>(15);
  bad[4].size = 0;
  bad[5].a.is_single = 1;
  for (const accel_operation& op : bad) {
    accel_batch* batch = nullptr;
    EXPECT_EQ(accel_make_batch(gpu_->context(), &op, 1, &batch), ACCEL_INVALID);
    EXPECT_EQ(batch, nullptr);
  }
}

TEST_F(Queues, FactorWithSignsAndApplyThem) {
  for (const Index n : {1, 31, 64, 200, 545}) {
    SCOPED_TRACE(n);
    const Count stride = round_up(n + 1, 2);
    const Count guides = stride * n;
    fill(guides + stride + 6 + Count{70} * n, n, static_cast<Index>(stride));
    for (Count j = 0; j < n; ++j) {
      numbers_[guides + j] = numbers_[j * stride + j] *= j % 3 == 0 ? -1 : 1;
      if (j % 20 == 5) numbers_[guides + j] *= -1;
    }
    const accel_pivot_rule rule{1e-13, 1, 0.5, -0.25, 1};
    std::memcpy(&numbers_[guides + stride], &rule, sizeof rule);
    expect_as_plain([&](const Arrays& on) {
      accel_operation op = operation(ACCEL_FACTOR_SIGNED, n, n);
      op.a = on.at(guides, stride);
      op.b = on.at(guides + stride, 6);
      op.c = on.at(0, stride);
      return op;
    });
    for (accel_operation op :
         {operation(ACCEL_SIGN_COLUMNS, 70, n), operation(ACCEL_SIGN_ROWS, n, 70)}) {
      expect_as_plain([&](const Arrays& on) {
        op.a = on.at(0, stride + 1);
        op.c = on.at(guides + stride + 6, op.rows);
        return op;
      });
    }
  }
}

}  // namespace
}  // namespace cholfact::test
