#pragma once

#include <atomic>

#include "api/kept_matrix.hpp"

namespace cholfact {

/// What a solver adds to a Problem whose factor is single: refinement, and the fall back to
/// doubles. The calls that are not const are collective.
///
/// J. Langou and others, "Exploiting the performance of 32 bit floating point arithmetic in
/// obtaining 64 bit accuracy", SC 2006.
class MixedMatrix {
 public:
  /// The same values, factored in doubles. Other threads may be reading the single factor when the
  /// need shows, so that one stays until the solver's next change.
  struct Successor {
    std::unique_ptr<Problem> problem;
    Pivots pivots;
  };

  /// Why these pivots of a single factor cannot be trusted; empty if they can.
  [[nodiscard]] static std::string reason_against(const Pivots& pivots);

  /// All must outlive this object. The options are the solver's own.
  MixedMatrix(const Processes& processes, Problem& problem, const Options& options)
      : processes_(processes),
        problem_(problem),
        options_(options),
        kept_(processes, problem, nullptr) {}

  /// For Values::scales. It is empty if the factor finds its own. Not collective.
  [[nodiscard]] std::span<const Scalar> room_for_scales();
  /// Call before each factorization. It fills that room.
  void start(StagedValues& values);
  /// Call after each single factorization that stands.
  void keep(StagedValues& values);

  /// Solves System::a for the first columns, and returns their number. If it stops early, there is
  /// a successor for the others, whose b and x are untouched.
  Index solve(ConstVectors b, Vectors x);

  /// Makes the successor, unless there is one. It throws if that factorization fails.
  void fall_back(std::string_view reason);
  /// Null until then. Any thread may ask.
  [[nodiscard]] Successor* successor() const { return has_successor_ ? &successor_ : nullptr; }

 private:
  [[nodiscard]] bool is_spread() const {
    return problem_.own_factor().placement().further.is_of_part;
  }
  void keep_on_host(StagedValues& values);
  /// Returns false, and leaves x, unless all reach the accuracy.
  bool solve_columns(ConstVectors b, Vectors x);
  void make_successor(std::string_view reason);

  const Processes& processes_;
  Problem& problem_;
  const Options& options_;
  /// Solves take turns with it.
  KeptMatrix kept_;
  Array<Scalar> scales_;
  Mutex mutex_;
  mutable Successor successor_;
  std::atomic<bool> has_successor_ = false;
};

}  // namespace cholfact
