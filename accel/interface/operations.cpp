#include "interface/operations.hpp"

#include <limits>

#include "interface/arguments.hpp"

namespace accel {
namespace {

bool is_plain(const accel_operand& operand) {
  return operand.data != nullptr && operand.rows == nullptr && operand.columns == nullptr;
}

bool is_paired(const accel_operand& operand) {
  return is_plain(operand) && operand.stride % 2 == 0;
}

bool has_valid_operands(const accel_operation& op) {
  const bool is_whole = is_plain(op.c) && op.tops == nullptr;
  switch (op.kind) {
    case ACCEL_CLEAR:
      return op.c.data != nullptr;
    case ACCEL_ASSIGN:
    case ACCEL_ADD:
    case ACCEL_SCALE_ROWS:
      return op.c.data != nullptr && op.a.data != nullptr;
    case ACCEL_CHOLESKY:
      return is_whole && is_paired(op.c) && op.rows == op.columns;
    case ACCEL_FACTOR_SIGNED:
      return is_whole && is_paired(op.c) && op.rows == op.columns && is_plain(op.a) &&
             is_plain(op.b);
    case ACCEL_SIGN_COLUMNS:
    case ACCEL_SIGN_ROWS:
      return op.c.data != nullptr && op.tops == nullptr && is_plain(op.a);
    case ACCEL_SOLVE_RIGHT:
      return is_whole && is_paired(op.c) && is_paired(op.a);
    case ACCEL_SUBTRACT_OUTER:
      return op.c.data != nullptr && op.c.rows == nullptr && is_paired(op.a) && is_paired(op.b);
    case ACCEL_SUBTRACT_PRODUCT:
    case ACCEL_SUBTRACT_TRANSPOSED:
      return is_whole && is_plain(op.a) && is_plain(op.b);
    case ACCEL_SUBSTITUTE:
    case ACCEL_SUBSTITUTE_TRANSPOSED:
      return is_whole && is_plain(op.a);
  }
  refuse("an operation's kind is unknown");
}

bool has_valid_types(const accel_operation& op) {
  const bool a = op.a.is_single != 0;
  const bool b = op.b.is_single != 0;
  const bool c = op.c.is_single != 0;
  if (op.kind <= ACCEL_ADD) return c || !a;
  if (op.kind == ACCEL_CHOLESKY) return true;
  if (op.kind == ACCEL_SOLVE_RIGHT) return a == c;
  if (op.kind == ACCEL_SUBTRACT_OUTER)
    return a == c && b == c && (!c || (op.a.stride | op.b.stride) % 4 == 0);
  return !b && !c && (!a || op.kind < ACCEL_FACTOR_SIGNED);
}

bool has_valid_sizes(const accel_operation& op) {
  constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
  return op.rows >= 0 && op.columns >= 0 && op.depth >= 0 && op.columns <= most &&
         (op.kind <= ACCEL_ADD ||
          std::max({op.rows, op.a.stride, op.b.stride, op.c.stride}) <= most);
}

bool changes_nothing(const accel_operation& op) {
  const bool is_product = op.kind >= ACCEL_SUBTRACT_OUTER && op.kind <= ACCEL_SUBTRACT_TRANSPOSED;
  return op.rows == 0 || op.columns == 0 || (is_product && op.depth == 0);
}

}  // namespace

std::vector<accel_operation> read_operations(const accel_operation* operations,
                                             std::int64_t count) {
  require(count >= 0, "the number of operations is negative");
  std::vector<accel_operation> result;
  for (const accel_operation* next = operations; count > 0; --count) {
    const accel_operation op = widened(next);
    require(has_valid_sizes(op), "an operation's size is out of range");
    if (!changes_nothing(op)) {
      require(has_valid_operands(op) && has_valid_types(op),
              "an operand does not suit its operation");
      result.push_back(op);
    }
    next = reinterpret_cast<const accel_operation*>(reinterpret_cast<const std::byte*>(next) +
                                                    next->size);
  }
  return result;
}

int read_lane(accel_lane lane) {
  require(lane >= ACCEL_URGENT && lane <= ACCEL_OUTGOING, "the lane is unknown");
  return lane;
}

bool check_transfer(const void* from, std::int64_t from_stride, const void* to,
                    std::int64_t to_stride, std::int64_t bytes, std::int64_t count) {
  require(bytes >= 0 && count >= 0, "a size is negative");
  if (bytes == 0 || count == 0) return false;
  require(
      from != nullptr && to != nullptr && (count == 1 || std::min(from_stride, to_stride) >= bytes),
      "an array is null, or its stride is too short");
  require(bytes % 8 == 0 && from_stride % 8 == 0 && to_stride % 8 == 0,
          "a size is not a multiple of 8");
  return true;
}

}  // namespace accel
