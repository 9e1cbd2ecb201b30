#pragma once

#include "cholfact/arrays.hpp"
#include "cholfact/batch.hpp"
#include "cholfact/error.hpp"
#include "cholfact/files.hpp"
#include "cholfact/matrix.hpp"
#include "cholfact/solver.hpp"
