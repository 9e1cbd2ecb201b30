// Prints what each rank has to do when a matrix is mapped onto each of several numbers of ranks
// with GPUs. Sizes count doubles.

#include <map>
#include <nlohmann/json.hpp>

#include "analysis/analysis.hpp"
#include "exit_status.hpp"
#include "fronts/local_front.hpp"
#include "layout/load.hpp"
#include "parts/divide.hpp"
#include "problem.hpp"

namespace cholfact::bench {
namespace {

using Json = nlohmann::json;

Count size_of(const std::vector<mpi::Piece>& pieces) {
  Count size = 0;
  for (const mpi::Piece& piece : pieces) size += piece.size;
  return size;
}

Json describe(const mpi::Share& share, int rank) {
  const mpi::ShareLayout layout(share);
  const mpi::LocalFront front{share, layout, nullptr};
  // The panels' rows that match the local rows and the local columns, and those that others send.
  Count by_rows = 0;
  Count by_columns = 0;
  Count arriving = 0;
  for (Index k = 0; !share.rows.empty() && k < front.step_count(); ++k) {
    const mpi::LocalFront::Block block = front.block(k);
    const Range columns{block.columns.end, layout.column_count()};
    const Count rows = layout.row_count() - block.rows.end;
    const Count own = find_within(layout.columns_by_grid_row[share.place.row], columns).size();
    by_rows += rows * block.width;
    by_columns += Count{columns.size()} * block.width;
    arriving += ((block.columns.size() > 0 ? 0 : rows) + columns.size() - own) * block.width;
  }
  return {{"rank", rank},
          {"flops", flops_of(share, layout)},
          {"panel", layout.panel_size},
          {"update", layout.update_size},
          {"kept", size_of(share.kept)},
          {"sent", size_of(share.sent)},
          {"received", size_of(share.received)},
          {"by_rows", by_rows},
          {"by_columns", by_columns},
          {"arriving", arriving}};
}

Json describe(const std::vector<mpi::RankPart>& parts, Count flops) {
  Json result{{"flops", flops}, {"subtrees", Json::array()}, {"fronts", Json::array()}};
  // By the size of the group and then by first pivot, which is the order in which ranks take them.
  std::map<std::pair<Index, Index>, Json> fronts;
  for (int rank = 0; rank < std::ssize(parts); ++rank) {
    const AssemblyTree& tree = parts[rank].subforest.tree;
    Count updates = 0;
    for (const Index root : tree.forest.children(none))
      updates += tree.fronts[root].update_size() / 2;
    result["subtrees"].push_back({{"flops", total_flops(tree.fronts)}, {"updates", updates}});
    for (const mpi::Share& share : parts[rank].shares) {
      Json& front = fronts[{share.grid.ranks().size(), share.pivots.begin}];
      front["steps"] = share.grid.block_count(share.pivots);
      front["grid_rows"] = share.grid.rows();
      front["grid_columns"] = share.grid.columns();
      front["shares"].push_back(describe(share, rank));
    }
  }
  for (auto& entry : fronts) result["fronts"].push_back(std::move(entry.second));
  return result;
}

}  // namespace
}  // namespace cholfact::bench

int main(int argc, char** argv) {
  using namespace cholfact;
  return cli::run_program(argv[0], [&] {
    if (argc < 5) {
      std::cerr << "Usage: " << argv[0] << " MATRIX ORDERING BLOCK_SIZE RANKS...\n";
      return cli::ExitStatus::usage;
    }
    const bench::Problem problem = bench::load_problem(argv[1], argv[2]);
    const Analysis analysis = analyse_pattern(problem.a, problem.options);
    for (int i = 4; i < argc; ++i) {
      const auto input = mpi::InputLayout::on_first_rank(problem.a, std::stoi(argv[i]));
      const std::vector<mpi::RankPart> parts =
          divide(analysis.tree, input, std::stoi(argv[3]), mpi::sharing_costs_with_gpus);
      std::cout << bench::describe(parts, analysis.statistics.flops) << '\n';
    }
    return cli::ExitStatus::success;
  });
}
