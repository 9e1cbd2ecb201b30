#pragma once

#include <memory>
#include <mutex>

#include "support/mutex.hpp"

namespace cholfact {

/// A constant that is made when it is first needed. Any number of threads may ask at once.
template <class Value>
class Lazy {
 public:
  /// The arguments are its constructor's, and count only in the first call that does not throw.
  template <class... Arguments>
  const Value& get(const Arguments&... arguments) const {
    const std::lock_guard lock(mutex_);
    if (!value_) value_ = std::make_shared<const Value>(arguments...);
    return *value_;
  }

 private:
  mutable Mutex mutex_;
  /// Unlike a unique_ptr, it can be destroyed where the type is incomplete.
  mutable std::shared_ptr<const Value> value_;
};

}  // namespace cholfact
