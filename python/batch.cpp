// cholfact._core.Batch. _batch.py has checked the shapes of its arrays.

#include "batch.hpp"

#include "arrays.hpp"
#include "cholfact/batch.hpp"
#include "shared_solver.hpp"

namespace nb = nanobind;

namespace cholfact::python {
namespace {

void construct_batch(Batch* self, SharedSolver& model, Index size) {
  model.read([&](const Solver& solver) { new (self) Batch(solver, size); });
}

void factorize_batch(Batch& self, const Numbers<const Scalar>& values,
                     const Numbers<const Scalar>& shifts) {
  const WithoutGil released;
  self.factorize(span_of(values), span_of(shifts), memory_of(values));
}

void solve_batch(Batch& self, std::size_t rows, std::size_t columns, const Numbers<const Scalar>& b,
                 const Numbers<Scalar>& x) {
  const WithoutGil released;
  self.solve(vectors_in(b, rows, columns), vectors_in(x, rows, columns));
}

void set_stream(Batch& self, std::uintptr_t stream) {
  const WithoutGil released;
  self.set_stream(reinterpret_cast<void*>(stream));  // NOLINT(performance-no-int-to-ptr)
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
  nb::class_<Batch>(module, "Batch")
      .def("__init__", construct_batch)
      .def("factorize", factorize_batch)
      .def("solve", solve_batch)
      .def("set_stream", set_stream)
      .def("outcomes", outcomes)
      .def("gpu_used", [](const Batch& self) { return self.accel().used; });
}

}  // namespace cholfact::python
