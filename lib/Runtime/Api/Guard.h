// What each function of the C API does at the boundary: it checks what it is
// given, and keeps exceptions from crossing into C.

#ifndef POSTFUSE_RUNTIME_API_GUARD_H
#define POSTFUSE_RUNTIME_API_GUARD_H

#include "Core/Support/Error.h"
#include "Runtime/Api/Handles.h"
#include "Runtime/Cpu/Isa/FloatEnvironment.h"

#include <algorithm>
#include <cstring>

namespace postfuse::runtime {

/// The error for when there is no memory to make one.
inline PostfuseError outOfMemory = {"out of memory", /*isStatic=*/true};

inline PostfuseError *makeError(const char *message) noexcept {
  try {
    return new PostfuseError{message};
  } catch (const std::bad_alloc &) {
    return &outOfMemory;
  }
}

/// Runs `action` with the default arithmetic, and returns what it throws.
template <typename Action> PostfuseError *guard(Action action) {
  DefaultFloatEnvironment environment;
  try {
    action();
    return nullptr;
  } catch (const std::bad_alloc &) {
    return &outOfMemory;
  } catch (const std::exception &error) {
    return makeError(error.what());
  }
}

template <typename Pointee>
Pointee *required(Pointee *pointer, const char *name) {
  if (!pointer) [[unlikely]]
    fail("expected `", name, "`, got a null pointer");
  return pointer;
}

/// Whether `device`, which may be null, belongs to a process that forked this
/// one.
inline bool isInherited(const std::shared_ptr<DeviceMemory> &device) {
  return device && device->isInherited();
}

template <typename Element>
std::span<Element> spanOf(Element *elements, size_t count, const char *name) {
  return {count ? required(elements, name) : nullptr, count};
}

inline std::span<const std::byte> spanOf(const void *bytes, size_t size,
                                         const char *name) {
  return spanOf(static_cast<const std::byte *>(bytes), size, name);
}

/// A string of an option, which is empty by default.
inline std::string_view textOf(const char *option) {
  return option ? option : "";
}

/// The members of `given` that this release knows, with the default for those
/// that an older header lacks. `type` is the name of the structure.
template <typename Options>
Options knownOptions(const Options *given, const char *type) {
  Options options = {};
  if (!given)
    return options;
  constexpr size_t sizeLimit = 4096;
  if (given->size < sizeof given->size || given->size > sizeLimit ||
      given->size % alignof(Options) != 0)
    fail("expected the options' `size` to be sizeof(", type, "), got ",
         given->size);
  std::memcpy(&options, given, std::min(given->size, sizeof options));
  return options;
}

/// Takes the structure of a newer header only if what is new has its default.
template <typename Options> void refuseUnknownOptions(const Options *given) {
  if (!given || given->size <= sizeof *given)
    return;
  std::span bytes(reinterpret_cast<const char *>(given), given->size);
  if (std::ranges::any_of(bytes.subspan(sizeof *given), std::identity()))
    fail("the options set a member that this release does not know");
}

} // namespace postfuse::runtime

#endif // POSTFUSE_RUNTIME_API_GUARD_H
