#include "parts/input.hpp"

#include <optional>

#include "analysis/input/triangle.hpp"
#include "support/text.hpp"

namespace cholfact::mpi {
namespace {

struct Given {
  Count rows = 0;
  Count values = 0;
  Format format;
  bool may_differ = false;
};

/// That of the ranks with rows. Each may have a base of its own.
Format common_format(std::span<const Given> all) {
  std::optional<Format> common;
  for (const auto& [rows, values, format, may_differ] : all) {
    if (rows == 0) continue;
    if (!common) common = format;
    if (format.compression != common->compression || format.triangle != common->triangle) {
      fail(ErrorKind::bad_input, "the ranks differ in their compression or their triangle");
    }
  }
  return common.value_or(Format());
}

}  // namespace

InputLayout InputLayout::on_first_rank(const SymmetricMatrix& a, int ranks) {
  InputLayout layout{
      std::vector<Count>(ranks + 1, a.n), std::vector<Count>(ranks + 1, std::ssize(a.rows)), {}};
  layout.first_row.front() = layout.first_value.front() = 0;
  return layout;
}

Input gather_pattern(const Communicator& communicator, RowsView rows, int threads) {
  const int rank = communicator.rank();
  Given given{0, rows.indices.size(), rows.format, rows.may_differ};
  communicator.together([&] { given.rows = count_lines(rows.starts, rows.indices, rows.format); });
  const std::vector<Given> all = communicator.all_gather(given);

  // Even an empty matrix takes memory.
  std::optional<Input> input;
  std::optional<Compressed> own;
  std::vector<Count> first_rows;
  const auto copy_own_lines = [&] {
    Workers alone(1);
    return copy_lines(rows.starts, rows.indices, rows.format, first_rows[rank], first_rows.back(),
                      alone);
  };
  communicator.together([&] {
    InputLayout layout{{0}, {0}, {}};
    for (const Given& of_rank : all) {
      layout.first_row.push_back(layout.first_row.back() + of_rank.rows);
      layout.first_value.push_back(layout.first_value.back() + of_rank.values);
    }
    first_rows = layout.first_row;
    own = copy_own_lines();
    const auto first = static_cast<Index>(layout.first_row[rank]);
    OwnRows kept{static_cast<Index>(layout.first_row.back()),
                 {first, first + own->line_count()},
                 given.values,
                 Fingerprint(own->start, own->indices, 1),
                 rows.format.compression == Compression::rows ? "row" : "column",
                 rows.numbering};
    std::vector<Count> starts = own->start;
    for (Count& start : own->start) start += layout.first_value[rank];
    input = {
        {}, rank == 0 ? std::move(layout) : InputLayout(), std::move(kept), std::move(starts), {}};
  });

  own->start = communicator.gather(std::span<const Count>(own->start).subspan(rank == 0 ? 0 : 1));
  own->indices = communicator.gather(std::move(own->indices));
  bool has_both = false;
  communicator.together([&] {
    if (rank != 0) return;
    Workers workers(threads);
    ReadTriangle read = read_triangle(std::move(*own), common_format(all), workers);
    read.mirrors.check_pattern();
    has_both = !read.mirrors.empty();
    input->pattern = std::move(read.pattern);
    input->layout.sources = std::move(read.sources);
  });
  if (communicator.any(has_both)) {
    communicator.together([&] {
      input->mirrors = {copy_own_lines(), first_rows, common_format(all).compression,
                        std::ranges::any_of(all, &Given::may_differ)};
    });
  }
  return std::move(*input);
}

}  // namespace cholfact::mpi
