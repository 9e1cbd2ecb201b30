// The routines of cholfact.h for batches.

#include <utility>

#include "api/batch_core.hpp"
#include "api/c_handle.hpp"

struct cholfact_batch {
  cholfact::BatchCore core;
  int base;
};

using namespace cholfact;
using namespace cholfact::c;

namespace {

template <class Body>
cholfact_status with_batch(cholfact_batch* batch, const Body& body) noexcept {
  return guarded(batch != nullptr ? batch->base : 0, [&] {
    require(batch != nullptr, "the batch is null");
    const Entered entered(batch->core);
    body(batch->core);
  });
}

}  // namespace

cholfact_status cholfact_batch_create(const cholfact_solver* solver, int32_t size,
                                      cholfact_batch** batch) {
  return guarded(0, [&] {
    require(batch != nullptr, "the place for the batch is null");
    *batch = nullptr;
    require(solver != nullptr, "the solver is null");
    const auto* const local = dynamic_cast<const LocalSolver*>(solver->core.get());
    require(local != nullptr, "a batch cannot be spread over ranks; give each rank one of its own");
    const Entered entered(*local);
    *batch = new cholfact_batch{{*local, size}, solver->base};
  });
}

void cholfact_batch_destroy(cholfact_batch* batch) {
  delete batch;
}

cholfact_status cholfact_batch_factorize(cholfact_batch* batch, const double* values,
                                         const double* shifts, int32_t memory) {
  return with_batch(batch, [&](BatchCore& core) {
    core.factorize(std::span(values, core.value_count() * core.size()),
                   std::span(shifts, shifts != nullptr ? core.size() : 0), Memory{memory});
  });
}

cholfact_status cholfact_batch_solve(cholfact_batch* batch, int64_t columns, const double* b,
                                     int64_t ldb, double* x, int64_t ldx, int32_t memory) {
  return with_batch(batch, [&](BatchCore& core) {
    require(std::in_range<Index>(columns) && std::in_range<Index>(columns * core.size()) &&
                std::in_range<Index>(ldb) && std::in_range<Index>(ldx),
            "the columns of all members and the leading dimensions must be under 2^31");
    const auto all = static_cast<Index>(columns * core.size());
    core.solve({b, core.n(), all, static_cast<Index>(ldb), Memory{memory}},
               {x, core.n(), all, static_cast<Index>(ldx), Memory{memory}});
  });
}

cholfact_status cholfact_batch_set_stream(cholfact_batch* batch, void* stream) {
  return with_batch(batch, [&](BatchCore& core) { core.set_stream(stream); });
}

cholfact_status cholfact_batch_outcomes(cholfact_batch* batch, int32_t* statuses,
                                        int64_t* failed_rows, double* logdets, int64_t* negatives) {
  return with_batch(batch, [&](BatchCore& core) {
    const std::vector<Outcome> outcomes = core.outcomes();
    for (Index m = 0; m < core.size(); ++m) {
      const auto& [error, logdet, inertia] = outcomes[m];
      if (statuses != nullptr) statuses[m] = error ? status_of(error->kind()) : CHOLFACT_OK;
      if (failed_rows != nullptr)
        failed_rows[m] = error && error->row() != none ? error->row() + batch->base : none;
      if (logdets != nullptr) logdets[m] = logdet;
      if (negatives != nullptr) negatives[m] = inertia.negative;
    }
    for (Index m = 0; m < core.size(); ++m) {
      if (const std::optional<Error>& error = outcomes[m].error)
        throw Error(error->kind(), text("member ", numbered(m), ": ", error->what()), error->row());
    }
  });
}
