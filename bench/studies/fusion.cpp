// Times T = T L^-T and U -= T T^T, for T of 3k x k in ordinary host memory: in one call of
// libaccel, in two, and on the CPU.

#include <nlohmann/json.hpp>

#include "dense_calls.hpp"
#include "exit_status.hpp"
#include "factor/blas.hpp"
#include "factor/dense.hpp"

namespace cholfact::bench {
namespace {

using Json = nlohmann::ordered_json;

/// One core would take many seconds on a larger panel.
constexpr Index widest_for_one_core = 1024;

struct Operands {
  explicit Operands(Index k) : l(k, k), t(3 * k, k), u(3 * k, 3 * k) {}

  Matrix l;
  Matrix t;
  Matrix u;
};

double on_gpu(const Context& context, const Operands& x, bool fused, bool keeps_u) {
  accel_context* const gpu = context.get();
  if (keeps_u) must(accel_flag(gpu, &x.u.whole, ACCEL_OUTPUT | ACCEL_LOWER));
  const double seconds = typical_seconds([&] {
    if (fused) {
      must(accel_trsm_syrk(gpu, &x.l.whole, &x.t.whole, &x.u.whole, 0));
    } else {
      must(accel_trsm(gpu, &x.l.whole, &x.t.whole));
      must(accel_gemm(gpu, &x.t.whole, &x.t.whole, &x.u.whole, ACCEL_LOWER));
    }
    if (keeps_u) x.u.await(context);
  });
  if (keeps_u) must(accel_unflag(gpu, &x.u.whole, ACCEL_DISCARD));
  return seconds;
}

double on_cpu(const Operands& x) {
  return typical_seconds([&] {
    dense::solve_right(x.l.view(), x.t.view());
    dense::subtract_outer_lower(x.t.view(), x.u.view(), dense::Output::keep);
  });
}

void study(const std::vector<Index>& widths) {
  ThreadTeam team(available_cores());
  const Count widest = *std::max_element(widths.begin(), widths.end());
  const Count memory = 16 * widest * widest * scalar_bytes + (Count{128} << 20);
  const Context helped = open_context(memory, &team);
  const Context alone = open_context(memory, nullptr);
  std::vector<Json> rows;
  for (const Index k : widths) {
    const Operands x(k);
    rows.push_back({{"k", k},
                    {"device", counters_of(helped).device_name},
                    {"cores", team.size()},
                    {"fused", on_gpu(helped, x, true, false)},
                    {"separate", on_gpu(helped, x, false, false)},
                    {"fused_u_cached", on_gpu(helped, x, true, true)},
                    {"separate_u_cached", on_gpu(helped, x, false, true)},
                    {"fused_one_core", on_gpu(alone, x, true, false)}});
  }
  // Last, since BLAS's threads spin for a while after each call.
  for (Json& row : rows) {
    const Operands x(row["k"]);
    row["cpu"] = on_cpu(x);
    const SerialBlas one_core;
    row["cpu_one_core"] = row["k"] <= widest_for_one_core ? Json(on_cpu(x)) : Json();
    std::cout << row << std::endl;
  }
}

}  // namespace
}  // namespace cholfact::bench

int main(int argc, char** argv) {
  using cholfact::cli::ExitStatus;
  return cholfact::cli::run_program(argv[0], [&] {
    std::vector<cholfact::Index> widths;
    for (int i = 1; i < argc; ++i) widths.push_back(std::stoi(argv[i]));
    if (widths.empty() || *std::min_element(widths.begin(), widths.end()) < 1) {
      std::cerr << "Usage: " << argv[0] << " K...\n";
      return ExitStatus::usage;
    }
    cholfact::bench::study(widths);
    return ExitStatus::success;
  });
}
