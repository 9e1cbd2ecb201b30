#include "job_statistics.hpp"

#include <array>
#include <cstdio>

namespace cholfact::mpi {

AccelStatistics combine(const Communicator& communicator, const Accelerator& accelerator,
                        double individual_flops, double flops) {
  AccelStatistics result;
  communicator.together([&] { result = accelerator.statistics(); });

  std::array<double, 2> work{result.flop_share * individual_flops, flops};
  communicator.reduce(work.data(), work.size(), MPI_DOUBLE, MPI_SUM);
  std::array<Count, 5> sums{result.used ? 1 : 0, result.device_bytes, result.bytes_to_device,
                            result.bytes_from_device, result.graph_launches};
  communicator.reduce(sums.data(), sums.size(), MPI_INT64_T, MPI_SUM);
  const auto [users, device_bytes, to_device, from_device, graph_launches] = sums;

  struct {
    double flops;
    int rank;
  } speaker{result.used == (users > 0) ? individual_flops : -1, communicator.rank()};
  communicator.reduce(&speaker, 1, MPI_DOUBLE_INT, MPI_MAXLOC);
  struct {
    std::array<char, 256> device;
    std::array<char, 512> reason;
  } words{};
  std::snprintf(words.device.data(), words.device.size(), "%s", result.device.c_str());
  std::snprintf(words.reason.data(), words.reason.size(), "%s", result.reason.c_str());
  communicator.broadcast(words, speaker.rank);

  communicator.together([&] {
    result = {.linked = result.linked,
              .used = users > 0,
              .device = words.device.data(),
              .reason = words.reason.data(),
              .flop_share = work[1] > 0 ? work[0] / work[1] : 0,
              .device_bytes = device_bytes,
              .bytes_to_device = to_device,
              .bytes_from_device = from_device,
              .graph_launches = graph_launches};
  });
  return result;
}

}  // namespace cholfact::mpi
