// Keeps exceptions from crossing into C.

#ifndef POSTFUSE_RUNTIME_GUARD_H
#define POSTFUSE_RUNTIME_GUARD_H

#include "Runtime/Handles.h"

namespace postfuse::runtime {

/// The error for when there is no memory to make one.
inline PostfuseError outOfMemory = {"out of memory"};

inline PostfuseError *makeError(const char *message) noexcept {
  try {
    return new PostfuseError{message};
  } catch (const std::bad_alloc &) {
    return &outOfMemory;
  }
}

/// Runs `action`, and returns what it throws.
template <typename Action> PostfuseError *guard(Action action) {
  try {
    action();
    return nullptr;
  } catch (const std::bad_alloc &) {
    return &outOfMemory;
  } catch (const std::exception &error) {
    return makeError(error.what());
  }
}

} // namespace postfuse::runtime

#endif // POSTFUSE_RUNTIME_GUARD_H
