#pragma once

#include <array>
#include <optional>

#include "algorithms/gathered_analysis.hpp"
#include "analysis/analysis.hpp"
#include "factor/panel_store.hpp"
#include "factor/pivots.hpp"
#include "support/output_file.hpp"

// The file that holds an analysis and its factor. docs/factor-file.md states the format, which
// every later release must read.
namespace cholfact {

struct FactorHeader {
  enum Flag : std::uint32_t { has_factor = 1, has_dictated = 2, has_signs = 4 };
  /// In the order of the file.
  enum Section : std::uint8_t {
    starts,
    rows,
    permutation,
    dictated,
    fronts,
    signs,
    values,
    panels
  };

  [[nodiscard]] bool has(Flag flag) const { return (flags & flag) != 0; }
  /// The bytes of a section, and where it starts.
  [[nodiscard]] Count size_of(int section) const;
  [[nodiscard]] Count offset_of(int section) const;

  std::array<char, 8> magic{'\x89', 'C', 'F', 'A', 'C', 'T', '\r', '\n'};
  std::uint32_t format = 1;
  /// Of the rest of the header.
  std::uint32_t checksum = 0;
  Count n = 0;
  Count entry_count = 0;
  Count front_count = 0;
  Count panel_size = 0;
  Count nnz_l = 0;
  Count flops = 0;
  MatrixType matrix_type = MatrixType::spd;
  Ordering ordering = Ordering::natural;
  std::uint32_t flags = 0;
  /// These describe a factor, as in Pivots and Statistics.
  Index smallest_row = none;
  double smallest_ratio = 0;
  double logdet = 0;
  double least_diagonal = 0;
  double largest_diagonal = 0;
  double asymmetry = 0;
  Scalar shift = 0;
  Scalar positive_shift = 0;
  Scalar negative_shift = 0;
  std::array<std::uint32_t, panels + 1> checksums{};
};

/// All of a file but its panels. Only a signed factor has values in its pattern.
struct FactorContents {
  FactorHeader header;
  WholeAnalysis analysis;
  /// For each row of A, or none.
  std::vector<std::int8_t> signs;
};

/// A file's panels, with the contents that they belong to.
class FactorFile : public PanelStore {
 public:
  [[nodiscard]] const AssemblyTree& tree() final;

 protected:
  /// The contents must outlive this object.
  FactorFile(const FactorContents& contents, int threads)
      : PanelStore(contents.analysis.partition.supernodes),
        contents_(contents),
        threads_(threads),
        checksums_(pieces().size()) {}
  ~FactorFile() = default;

  /// Of all pieces, once each has its own.
  [[nodiscard]] std::uint32_t checksum() const;

  const FactorContents& contents_;
  int threads_;
  std::vector<std::uint32_t> checksums_;

 private:
  std::optional<AssemblyTree> tree_;
};

/// If the header says that there is a factor, each piece must be written before `commit`.
class FactorWriter final : public FactorFile {
 public:
  /// It fills in the header's sizes, its checksums and the flags of the sections.
  FactorWriter(const std::string& path, const FactorContents& contents, int threads);

  void pass(Index piece, Scalar* packed) override;
  void commit();

 private:
  OutputFile file_;
  FactorHeader header_;
};

/// Each refusal is a bad-input error that names the file and the cause.
class FactorReader {
 public:
  /// Reads all but the panels, and checks it.
  FactorReader(std::string path, int threads);

  [[nodiscard]] FactorContents& contents() { return contents_; }

  /// Throws unless the pattern is the file's.
  [[nodiscard]] Analysis analysis_for(Pattern pattern, Workers& workers) const;

  /// Call this once, read each piece, and then call `finish`.
  PanelStore& panels();
  /// Returns what the panels' diagonal amounts to.
  [[nodiscard]] Pivots finish() const;

  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  class Panels;

  void read_header();
  void read_sections();
  void check_orders() const;
  void check_fronts() const;
  void read(Count offset, std::span<std::byte> bytes) const;
  void require(bool condition, const char* fault) const;
  [[noreturn]] void refuse_reading() const;
  [[noreturn]] void refuse_checksum(int section) const;

  std::string path_;
  int threads_;
  Descriptor descriptor_;
  FactorContents contents_;
  std::shared_ptr<Panels> panels_;
};

}  // namespace cholfact
