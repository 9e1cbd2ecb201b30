#include "api/c_handle.hpp"
#include "cholfact/mpi.h"
#include "cholfact/mpi.hpp"
#include "comm/communicator.hpp"

namespace cholfact::mpi {
namespace {

class RanksHandle : public c::Handle<Solver> {
 public:
  RanksHandle(Solver&& solver, Communicator&& communicator)
      : Handle(std::move(solver)), communicator_(std::move(communicator)) {
    gets_factor = communicator_.rank() == 0;
  }

  void together(const std::function<void()>& check) const override {
    communicator_.together(check);
  }

 private:
  Communicator communicator_;
};

}  // namespace
}  // namespace cholfact::mpi

using namespace cholfact;

cholfact_status cholfact_mpi_create(MPI_Comm communicator, const cholfact_options* options,
                                    cholfact_solver** solver) {
  if (solver != nullptr) *solver = nullptr;
  return c::guarded(0, [&] {
    mpi::Communicator ranks(communicator);
    Options own;
    ranks.together([&] { own = c::begin_creation(options, solver); });
    mpi::Solver inner(communicator, std::move(own));
    std::unique_ptr<cholfact_solver> handle;
    const std::exception_ptr failure = mpi::attempt(
        [&] { handle = std::make_unique<mpi::RanksHandle>(std::move(inner), std::move(ranks)); });
    // NOLINTNEXTLINE(bugprone-use-after-move): without a handle, nothing was moved
    handle ? handle->together([] {}) : ranks.agree(failure);
    *solver = handle.release();
  });
}

cholfact_status cholfact_mpi_create_f(MPI_Fint communicator, const cholfact_options* options,
                                      cholfact_solver** solver) {
  // MPI would abort the program if it were asked to convert before it has started.
  return cholfact_mpi_create(mpi::is_running() ? MPI_Comm_f2c(communicator) : MPI_COMM_NULL,
                             options, solver);
}
