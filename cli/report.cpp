#include "report.hpp"

#include <array>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

namespace cholfact::cli {
namespace {

using Json = nlohmann::ordered_json;

const char* name_of(Ordering ordering) {
  switch (ordering) {
    case Ordering::automatic:
      return "auto";
    case Ordering::metis:
      return "metis";
    case Ordering::amd:
      return "amd";
    case Ordering::natural:
      return "natural";
    case Ordering::given:
      break;
  }
  return "given";
}

std::array<std::pair<const char*, std::optional<double>>, 5> stages(
    const Report::Seconds& seconds) {
  return {{{"read", seconds.read},
           {"analyse", seconds.analyse},
           {"factor", seconds.factor},
           {"refactor", seconds.refactor},
           {"solve", seconds.solve}}};
}

double mebibytes(Count bytes) {
  return static_cast<double>(bytes) / (1 << 20);
}

Json number_or_null(std::optional<double> number) {
  return number ? Json(*number) : Json();
}

}  // namespace

std::string to_text(const Report& report) {
  const Statistics& statistics = report.statistics;
  const AccelStatistics& accel = statistics.accel;
  std::ostringstream out;
  const auto line = [&](const char* label) -> std::ostream& {
    return out << std::left << std::setw(16) << label << std::defaultfloat << std::setprecision(3);
  };

  line("matrix") << report.n << " rows, " << report.nnz_a << " entries in the lower triangle\n";
  line("factor") << statistics.nnz_l << " entries, " << static_cast<double>(statistics.flops)
                 << " flops, " << name_of(statistics.ordering) << " ordering\n";
  line("threads") << statistics.threads << '\n';
  line("GPU") << std::fixed << std::setprecision(1);
  if (accel.used) {
    out << (report.logdet ? "used: " : "would be used: ") << accel.device << ", "
        << mebibytes(accel.device_bytes) << " MiB\n";
  } else {
    out << "not used: " << accel.reason << '\n';
  }
  line("host memory") << std::fixed << std::setprecision(1) << mebibytes(report.predicted_bytes)
                      << " MiB predicted, " << mebibytes(report.peak_bytes) << " MiB at peak\n";
  line("seconds");
  const char* separator = "";
  for (const auto& [stage, seconds] : stages(report.seconds)) {
    if (seconds) out << std::exchange(separator, ", ") << stage << ' ' << *seconds;
  }
  out << '\n';
  if (report.logdet) line("logdet") << std::setprecision(15) << *report.logdet << '\n';
  if (report.backward_error) line("backward error") << *report.backward_error << '\n';
  return out.str();
}

std::string to_json(const Report& report) {
  const Statistics& statistics = report.statistics;
  const AccelStatistics& accel = statistics.accel;
  Json times;
  for (const auto& [stage, seconds] : stages(report.seconds))
    times[stage] = number_or_null(seconds);
  const Json json = {
      {"n", report.n},
      {"nnz_a", report.nnz_a},
      {"nnz_l", statistics.nnz_l},
      {"flops", statistics.flops},
      {"logdet", number_or_null(report.logdet)},
      {"backward_error", number_or_null(report.backward_error)},
      {"ordering", name_of(statistics.ordering)},
      {"ranks", 1},
      {"threads", statistics.threads},
      {"block_size", statistics.block_size},
      {"seconds", times},
      {"memory", {{"predicted_bytes", report.predicted_bytes}, {"peak_bytes", report.peak_bytes}}},
      {"accel",
       {{"linked", accel.linked},
        {"used", accel.used},
        {"device", accel.device},
        {"reason", accel.reason},
        {"flop_share", accel.flop_share},
        {"device_bytes", accel.device_bytes},
        {"bytes_to_device", accel.bytes_to_device},
        {"bytes_from_device", accel.bytes_from_device},
        {"graph_launches", accel.graph_launches}}}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace cholfact::cli
