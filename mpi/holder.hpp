#pragma once

#include "algorithms/accuracy.hpp"
#include "job.hpp"
#include "support/text.hpp"

namespace cholfact::mpi {

/// Collective. Runs work(solve) on the rank that holds the factored matrix `a`, and returns its
/// result on all. The others join each of its solves until it tells them that no more will come.
template <class Work>
auto on_holder(const Communicator& communicator, Job& job, const SymmetricMatrix& a,
               const Work& work) {
  if (!job.has_factor()) fail_without_factor();
  const bool has_rows = job.own_rows() > 0;
  const auto holder = static_cast<int>(communicator.largest(has_rows ? communicator.rank() : 0));
  communicator.together([&] {
    if (has_rows && communicator.rank() != holder) {
      fail(ErrorKind::bad_input, "this needs the whole matrix on one rank, as analyse() takes it");
    }
  });

  const auto agree_to_solve = [&](bool goes_on) {
    communicator.broadcast(goes_on, holder);
    return goes_on;
  };
  std::invoke_result_t<Work, SolveInPlace> result{};
  std::exception_ptr failure;
  if (communicator.rank() == holder) {
    failure = attempt([&] {
      check_factored_matrix(a, job.own_rows());
      result = work([&](std::span<Scalar> x) {
        agree_to_solve(true);
        job.solve(x, x);
      });
    });
    agree_to_solve(false);
  } else {
    // A solve that fails does so on every rank, and the holder decides what follows.
    while (agree_to_solve(false)) attempt([&] { job.solve({}, {}); });
  }
  communicator.agree(failure);
  communicator.broadcast(result, holder);
  return result;
}

}  // namespace cholfact::mpi
