#pragma once

#include <nanobind/nanobind.h>

namespace cholfact::python {

void define_batch(nanobind::module_& module);

}  // namespace cholfact::python
