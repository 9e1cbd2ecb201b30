#pragma once

#include "algorithms/analysed_pattern.hpp"
#include "analysis/input/own_rows.hpp"
#include "api/fallback_factor.hpp"

namespace cholfact {

/// What a solver has from its analysis on: the analysis, which it may share with other solvers, and
/// a factor of its own. It is all that differs between one process and MPI ranks.
class Problem {
 public:
  Problem() = default;
  Problem(const Problem&) = delete;
  Problem& operator=(const Problem&) = delete;
  virtual ~Problem() = default;

  [[nodiscard]] virtual const OwnRows& own_rows() const = 0;
  [[nodiscard]] virtual const AnalysedPattern& pattern() const = 0;

  [[nodiscard]] virtual Factor& factor() = 0;
  /// The part of that which this process has to itself. On its own, it has all.
  [[nodiscard]] virtual FallbackFactor& own_factor() = 0;
  /// It tells this solver's listener.
  [[nodiscard]] virtual Meter& meter() = 0;

  /// Those that govern its factorizations. They lack the permutation and the listeners.
  [[nodiscard]] const Options& options() { return own_factor().placement().options; }

  /// Collective. Returns Statistics::asymmetry, or throws a bad-input error if that is refused.
  [[nodiscard]] virtual double check_symmetry(StagedValues& values) const = 0;

  /// May move the factor to where these values lie. Its numbers are then lost.
  virtual void follow(const Values& /*values*/) {}

  /// Collective. For a single factor: a problem with the same analysis whose factor is in doubles.
  [[nodiscard]] virtual std::unique_ptr<Problem> in_double(const Options& own,
                                                           std::string_view reason) const = 0;
  /// Collective. Frees the factor, and leaves any GPU for this reason.
  virtual void release(std::string_view reason) { own_factor().release(std::string(reason)); }

  /// Collective. The parts lie in host memory, and are this process's. They have no `panels`.
  virtual void invert(const InverseParts& parts) = 0;
  /// The same for parts in GPU memory. It returns false unless it can write them there itself.
  [[nodiscard]] virtual bool invert_in_place(const InverseParts& /*parts*/) { return false; }
  /// Collective. A^-1 in the pattern of L, on the leader.
  [[nodiscard]] virtual TriangularMatrix inverse_on_l() = 0;

  /// The number of Schur rows.
  [[nodiscard]] virtual Index kept() const = 0;
  /// Collective. Only the leader's matrix counts, and it has the right shape.
  virtual void copy_complement(Vectors s) = 0;

  /// Collective. Takes what memory a factorization still needs.
  virtual void reserve() = 0;

  /// Collective, after each use of the factor, so that `statistics` need not be.
  virtual void update_statistics() = 0;
  /// Without the profile.
  [[nodiscard]] virtual Statistics statistics() const = 0;
  [[nodiscard]] virtual Count nnz_l() const = 0;
};

}  // namespace cholfact
