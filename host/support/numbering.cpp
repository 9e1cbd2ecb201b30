#include "support/numbering.hpp"

#include <utility>

namespace cholfact {
namespace {

thread_local int current_base = 1;

}  // namespace

Numbering::Numbering(int base) : before_(std::exchange(current_base, base)) {}

Numbering::~Numbering() {
  current_base = before_;
}

int Numbering::base() {
  return current_base;
}

}  // namespace cholfact
