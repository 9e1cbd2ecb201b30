// Times a fixed number of launches in CUDA Graphs of each batch size, where 0 means no graphs:
// those of a skeleton kernel, and panel updates through accel_gemm.

#include <malloc.h>

#include <nlohmann/json.hpp>

#include "dense_calls.hpp"
#include "exit_status.hpp"
#include "kernels/jobs.hpp"
#include "runtime/graph_builder.hpp"
#include "skeleton.hpp"

namespace cholfact::bench {
namespace {

using accel::check;
using Json = nlohmann::ordered_json;

constexpr int launches = 5000;
constexpr std::array skeleton_sizes{1'000, 1'000'000, 5'000'000};

/// A panel of this width updates the lower triangle of a front, in one call for each block column.
struct Update {
  Index order;
  Index block_width;
  Index width;
};

/// The first has one block column, so that each call waits for the one before.
constexpr std::array<Update, 5> updates_to_time{
    {{192, 192, 64}, {512, 64, 64}, {1024, 128, 64}, {2048, 512, 128}, {8192, 512, 128}}};

class Study {
 public:
  void skeleton(int size, int batch) {
    const auto launch = [&](int /*node*/) { return skeleton_launch(vector_.get(), size); };
    Json row = build(text("skeleton ", size), batch, launch);
    row["run_seconds"] = typical_seconds([&] {
      for (int g = 0; batch > 0 && g < launches / batch; ++g) {
        check(cudaGraphLaunch(graphs_.back().get(), stream_.get()), "launch a graph");
      }
      for (int rest = batch > 0 ? launches % batch : launches; rest > 0; --rest)
        launch(0).queue(stream_.get());
      wait();
    });
    std::cout << row << std::endl;
  }

  /// The graph that is timed being built is like the one that libaccel builds for itself.
  void updates(Update shape, int batch) {
    const Range all{0, shape.order};
    accel::JobKernel kernel{};
    check(kernel.prepare(), "load the kernels");
    const auto* const table = reinterpret_cast<const accel::Job*>(vector_.get());
    Json row = build(text("update ", shape.order, "/", shape.block_width, "/", shape.width), batch,
                     [&](int node) { return kernel.launch_of(table + node, kernel.most_blocks); });

    const Context context = open_context(Count{1} << 30, nullptr, batch);
    const Matrix t(shape.order, shape.width);
    const Matrix u(shape.order, shape.order);
    must(accel_flag(context.get(), &t.whole, 0));
    must(accel_flag(context.get(), &u.whole, ACCEL_OUTPUT | ACCEL_LOWER));
    // libaccel builds a graph for the third batch, which the median leaves out.
    row["run_seconds"] = typical_seconds([&] {
      for (int call = 0; call < launches; ++call) {
        const Range columns =
            all.piece(call % all.piece_count(shape.block_width), shape.block_width);
        const Range rows{columns.begin, all.end};
        const accel_matrix a = matrix_of(t.view().row_block(rows));
        const accel_matrix b = matrix_of(t.view().row_block(columns));
        const accel_matrix c = matrix_of(u.view().block(rows, columns));
        must(accel_gemm(context.get(), &a, &b, &c, ACCEL_LOWER));
      }
      u.await(context);
    });
    for (const Matrix* flagged : {&t, &u})
      must(accel_unflag(context.get(), &flagged->whole, ACCEL_DISCARD));
    std::cout << row << std::endl;
  }

 private:
  /// The driver takes memory in large steps, so short graphs are built many times. All are kept, or
  /// later ones would reuse their memory.
  template <class Launch>
  Json build(const std::string& workload, int batch, const Launch& launch) {
    const int copies = batch == 0 ? 0 : std::max(3, 2500 / batch);
    const auto [device_before, host_before] = memory_in_use();
    std::vector<double> seconds(std::max(copies, 1));
    for (int copy = 0; copy < copies; ++copy) {
      seconds[copy] = cli::seconds_of([&] {
        graphs_.push_back(accel::build_chain(batch, launch));
        check(cudaGraphUpload(graphs_.back().get(), stream_.get()), "receive a graph");
        wait();
      });
    }
    const auto [device_after, host_after] = memory_in_use();
    return {{"workload", workload},
            {"device", device_name_},
            {"launches", launches},
            {"batch", batch},
            {"build_seconds", cli::median(seconds)},
            {"device_bytes", (device_after - device_before) / std::max(copies, 1)},
            {"host_bytes", (host_after - host_before) / std::max(copies, 1)}};
  }

  static std::array<Count, 2> memory_in_use() {
    std::size_t available = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&available, &total), "report its memory");
    const struct mallinfo2 host = mallinfo2();
    return {static_cast<Count>(total - available), static_cast<Count>(host.uordblks + host.hblkhd)};
  }

  static double* zeros(int size) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, size * sizeof(double)), "allocate memory");
    check(cudaMemset(memory, 0, size * sizeof(double)), "clear memory");
    return static_cast<double*>(memory);
  }

  void wait() const { check(cudaStreamSynchronize(stream_.get()), "finish its work"); }

  std::string device_name_ = counters_of(open_context(1, nullptr)).device_name;
  accel::Handle<double*, cudaFree> vector_{zeros(skeleton_sizes.back())};
  accel::Stream stream_ = accel::make_stream();
  std::vector<accel::RunnableGraph> graphs_;
};

}  // namespace
}  // namespace cholfact::bench

int main(int argc, char** argv) {
  using namespace cholfact;
  return cli::run_program(argv[0], [&] {
    std::vector<int> batches;
    for (int i = 1; i < argc; ++i) batches.push_back(std::stoi(argv[i]));
    bench::Study study;
    for (const int size : bench::skeleton_sizes) {
      for (const int batch : batches) study.skeleton(size, batch);
    }
    for (const bench::Update shape : bench::updates_to_time) {
      for (const int batch : batches) study.updates(shape, batch);
    }
    return cli::ExitStatus::success;
  });
}
