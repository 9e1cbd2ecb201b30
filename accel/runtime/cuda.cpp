#include "runtime/cuda.hpp"

#include <dlfcn.h>

namespace accel {
namespace {

/// The driver is looked up and not linked, so that libaccel loads on a machine without one.
template <class Function>
Function* from_driver(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  return driver == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(driver, name));
}

}  // namespace

CurrentDevice::CurrentDevice(int device) {
  static auto* const get_context = from_driver<int(void**)>("cuCtxGetCurrent");
  if (get_context != nullptr) get_context(&callers_context_);
  check(cudaSetDevice(device), "be selected");
}

CurrentDevice::~CurrentDevice() {
  static auto* const set_context = from_driver<int(void*)>("cuCtxSetCurrent");
  if (set_context != nullptr) set_context(callers_context_);
}

}  // namespace accel
