// cholfact._core: the C++ solver, for the package's own use. _core.pyi describes it.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <type_traits>
#include <utility>

#include "cholfact/cholfact.hpp"

namespace nb = nanobind;

namespace cholfact::python {
namespace {

template <class Item>
using Input = nb::ndarray<const Item, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
template <class Item>
using Matrix = nb::ndarray<Item, nb::ndim<2>, nb::f_contig, nb::device::cpu>;

/// Hands a vector to NumPy without a copy.
template <class Item>
nb::ndarray<nb::numpy, Item> to_numpy(std::vector<Item> items) {
  auto owned = std::make_unique<std::vector<Item>>(std::move(items));
  const nb::capsule owner(
      owned.get(), [](void* vector) noexcept { delete static_cast<std::vector<Item>*>(vector); });
  std::vector<Item>& kept = *owned.release();
  return {kept.data(), {kept.size()}, owner};
}

template <class Item>
BasicVectors<Item> vectors_in(const Matrix<Item>& matrix) {
  if (!std::in_range<Index>(std::max(matrix.shape(0), matrix.shape(1)))) {
    throw Error(ErrorKind::resource, "the vectors have over 2^31 - 1 rows or columns");
  }
  return {matrix.data(), static_cast<Index>(matrix.shape(0)), static_cast<Index>(matrix.shape(1))};
}

/// A solver that works without the GIL, and that any of Python's threads may call at any time.
class SharedSolver {
 public:
  SharedSolver(Ordering ordering, const Input<Index>& permutation, int threads, Accel accel)
      : SharedSolver({.threads = threads,
                      .ordering = ordering,
                      .permutation = {permutation.data(), permutation.data() + permutation.size()},
                      .accel = accel}) {}

  /// A solver without a factor that shares this one's analysis.
  [[nodiscard]] std::unique_ptr<SharedSolver> sibling() const {
    return read([](const Solver& solver) {
      // No other thread knows of it yet, so it needs no lock.
      std::unique_ptr<SharedSolver> made(new SharedSolver(Options{}));
      made->solver_.share_analysis(solver);
      return made;
    });
  }

  template <class Work>
  void change(const Work& work) {
    const nb::gil_scoped_release released;
    refuse_reentry();
    const std::unique_lock lock(mutex_);
    const std::unique_ptr<SharedSolver, void (*)(SharedSolver*)> on_return(
        this, [](SharedSolver* self) { self->changer_ = std::thread::id(); });
    changer_ = std::this_thread::get_id();
    last_heeded_ = Clock::now();
    work(solver_);
  }

  template <class Work>
  std::invoke_result_t<Work, const Solver&> read(const Work& work) const {
    const nb::gil_scoped_release released;
    refuse_reentry();
    const std::shared_lock lock(mutex_);
    return work(solver_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  explicit SharedSolver(Options options) : solver_(heeding_signals(std::move(options))) {}

  Options heeding_signals(Options options) {
    options.on_progress = [this](double /*share*/) { heed_signals(); };
    return options;
  }

  /// Lets Ctrl-C cancel a factorization. Taking the GIL from a busy thread costs 5 ms.
  void heed_signals() {
    if (Clock::now() - last_heeded_ < std::chrono::milliseconds(100)) return;
    const nb::gil_scoped_acquire held;
    last_heeded_ = Clock::now();
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }

  void refuse_reentry() const {
    if (changer_ != std::this_thread::get_id()) return;
    throw Error(ErrorKind::other, "a signal handler must not use the factor that is being made");
  }

  Solver solver_;
  mutable std::shared_mutex mutex_;
  std::atomic<std::thread::id> changer_;
  Clock::time_point last_heeded_;
};

template <class Integer>
void analyse(SharedSolver& self, const Input<Integer>& starts, const Input<Integer>& indices,
             Compression compression, Triangle triangle) {
  self.change([&](Solver& solver) {
    solver.analyse(std::span(starts.data(), starts.size()),
                   std::span(indices.data(), indices.size()), {compression, triangle});
  });
}

void factorize(SharedSolver& self, const Input<Scalar>& values, Scalar shift) {
  self.change([&](Solver& solver) { solver.factorize({values.data(), values.size()}, shift); });
}

void solve(const SharedSolver& self, System system, const Matrix<const Scalar>& b,
           const Matrix<Scalar>& x) {
  self.read([&](const Solver& solver) { solver.solve(system, vectors_in(b), vectors_in(x)); });
}

void refine(const SharedSolver& self, const Input<Scalar>& values, const Matrix<const Scalar>& b,
            const Matrix<Scalar>& x, int most_steps) {
  self.read([&](const Solver& solver) {
    solver.refine_solution({values.data(), values.size()}, vectors_in(b), vectors_in(x),
                           most_steps);
  });
}

nb::dict condition(const SharedSolver& self, const Input<Scalar>& values) {
  const Condition own = self.read([&](const Solver& solver) {
    return solver.estimate_condition({values.data(), values.size()});
  });
  nb::dict result;
  result["estimate"] = own.estimate;
  result["scaled"] = own.scaled;
  return result;
}

nb::tuple export_l(const SharedSolver& self) {
  TriangularMatrix l = self.read(std::mem_fn(&Solver::l));
  return nb::make_tuple(to_numpy(std::move(l.values)), to_numpy(std::move(l.rows)),
                        to_numpy(std::move(l.column_start)));
}

nb::dict statistics(const SharedSolver& self) {
  const Statistics own = self.read(std::mem_fn(&Solver::statistics));
  nb::dict result;
  result["nnz_l"] = own.nnz_l;
  result["flops"] = own.flops;
  result["ordering"] = nb::cast(own.ordering).attr("name");
  result["threads"] = own.threads;
  result["predicted_bytes"] = own.predicted_bytes;
  result["gpu_used"] = own.accel.used;
  result["gpu_name"] = own.accel.device;
  result["gpu_reason"] = own.accel.reason;
  return result;
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object raised = nb::module_::import_("cholfact._errors")
                                  .attr("error_for")(error.kind(), error.what(), error.row());
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  }
}

void define_enums(nb::module_& module) {
  nb::enum_<ErrorKind>(module, "ErrorKind")
      .value("bad_input", ErrorKind::bad_input)
      .value("not_positive_definite", ErrorKind::not_positive_definite)
      .value("resource", ErrorKind::resource)
      .value("other", ErrorKind::other);
  nb::enum_<Ordering>(module, "Ordering")
      .value("default", Ordering::automatic)
      .value("nd", Ordering::nd)
      .value("metis", Ordering::metis)
      .value("amd", Ordering::amd)
      .value("natural", Ordering::natural)
      .value("given", Ordering::given);
  nb::enum_<Accel>(module, "Accel")
      .value("auto", Accel::automatic)
      .value("on", Accel::on)
      .value("off", Accel::off);
  nb::enum_<Compression>(module, "Compression")
      .value("csc", Compression::columns)
      .value("csr", Compression::rows);
  nb::enum_<Triangle>(module, "Triangle")
      .value("auto", Triangle::automatic)
      .value("lower", Triangle::lower)
      .value("upper", Triangle::upper);
  nb::enum_<System>(module, "System")
      .value("A", System::a)
      .value("L", System::l)
      .value("Lt", System::l_transposed)
      .value("P", System::p)
      .value("Pt", System::p_transposed);
}

void define(nb::module_& module) {
  module.attr("version") = CHOLFACT_VERSION;
  define_enums(module);
  nb::register_exception_translator(translate);
  nb::class_<SharedSolver>(module, "Solver")
      .def(nb::init<Ordering, const Input<Index>&, int, Accel>())
      .def("analyse", analyse<std::int64_t>)
      .def("analyse", analyse<std::int32_t>)
      .def("sibling", &SharedSolver::sibling)
      .def("factorize", factorize)
      .def("solve", solve)
      .def("refine", refine)
      .def("condition", condition)
      .def("pivots",
           [](const SharedSolver& self) {
             return to_numpy(self.read(std::mem_fn(&Solver::pivots)));
           })
      .def("export_l", export_l)
      .def("permutation",
           [](const SharedSolver& self) {
             return to_numpy(self.read(std::mem_fn(&Solver::permutation)));
           })
      .def("logdet",
           [](const SharedSolver& self) { return self.read(std::mem_fn(&Solver::logdet)); })
      .def("statistics", statistics);
}

}  // namespace
}  // namespace cholfact::python

NB_MODULE(_core, module) {
  cholfact::python::define(module);
}
