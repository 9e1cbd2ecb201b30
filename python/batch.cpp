// cholfact._core.Batch. Its arrays come as addresses, which _batch.py has checked.

#include "batch.hpp"

#include "cholfact/batch.hpp"
#include "shared_solver.hpp"

namespace nb = nanobind;

namespace cholfact::python {
namespace {

Scalar* at(std::uintptr_t address) {
  return reinterpret_cast<Scalar*>(address);  // NOLINT(performance-no-int-to-ptr)
}

void construct_batch(Batch* self, SharedSolver& model, Index size) {
  model.read([&](const Solver& solver) { new (self) Batch(solver, size); });
}

void factorize_batch(Batch& self, std::uintptr_t values, std::size_t value_count,
                     std::uintptr_t shifts, std::size_t shift_count, Memory memory) {
  const WithoutGil released;
  self.factorize({at(values), value_count}, {at(shifts), shift_count}, memory);
}

void solve_batch(Batch& self, Index rows, Index columns, std::uintptr_t b, Memory of_b,
                 std::uintptr_t x, Memory of_x) {
  const WithoutGil released;
  self.solve({at(b), rows, columns, rows, of_b}, {at(x), rows, columns, rows, of_x});
}

void set_stream(Batch& self, std::uintptr_t stream) {
  const WithoutGil released;
  self.set_stream(at(stream));
}

nb::list outcomes(Batch& self) {
  const std::vector<Outcome> all = [&] {
    const WithoutGil released;
    return self.outcomes();
  }();
  nb::list result;
  for (const auto& [error, logdet, inertia] : all) {
    const nb::object failure =
        error ? nb::object(nb::make_tuple(error->kind(), error->what(), error->row())) : nb::none();
    result.append(nb::make_tuple(failure, logdet,
                                 nb::make_tuple(inertia.positive, inertia.negative, inertia.zero),
                                 inertia.regularized));
  }
  return result;
}

}  // namespace

void define_batch(nb::module_& module) {
  nb::enum_<Memory>(module, "Memory").value("host", Memory::host).value("gpu", Memory::gpu);
  nb::class_<Batch>(module, "Batch")
      .def("__init__", construct_batch)
      .def("factorize", factorize_batch)
      .def("solve", solve_batch)
      .def("set_stream", set_stream)
      .def("outcomes", outcomes)
      .def("gpu_used", [](const Batch& self) { return self.accel().used; });
}

}  // namespace cholfact::python
