#include "accel_statistics.hpp"

#include <array>
#include <cstdio>
#include <tuple>

namespace cholfact::mpi {

AccelStatistics combine(const Communicator& communicator, const FallbackFactor& factor,
                        double flops) {
  AccelStatistics result;
  communicator.together([&] { result = factor.accel_statistics(); });

  std::array<double, 2> work{result.flop_share * flops, flops};
  communicator.reduce(work.data(), work.size(), MPI_DOUBLE, MPI_SUM);
  const bool uses_gpu = result.used;
  std::array<Count, 7> sums{uses_gpu ? 1 : 0,         result.device_bytes,   result.bytes_to_device,
                            result.bytes_from_device, result.graph_launches, result.cache_hits,
                            result.cache_misses};
  communicator.reduce(sums.data(), sums.size(), MPI_INT64_T, MPI_SUM);
  result.flop_share = work[1] > 0 ? work[0] / work[1] : 0;
  std::tie(result.used, result.device_bytes, result.bytes_to_device, result.bytes_from_device,
           result.graph_launches, result.cache_hits, result.cache_misses) = std::tuple_cat(sums);

  struct {
    double flops;
    int rank;
  } speaker{uses_gpu == result.used ? flops : -1, communicator.rank()};
  communicator.reduce(&speaker, 1, MPI_DOUBLE_INT, MPI_MAXLOC);
  struct {
    std::array<char, 256> device;
    std::array<char, 512> reason;
  } words{};
  std::snprintf(words.device.data(), words.device.size(), "%s", result.device.c_str());
  std::snprintf(words.reason.data(), words.reason.size(), "%s", result.reason.c_str());
  communicator.broadcast(words, speaker.rank);

  communicator.together([&] {
    result.device = words.device.data();
    result.reason = words.reason.data();
  });
  return result;
}

}  // namespace cholfact::mpi
