#ifndef POSTFUSE_TEST_FUZZ_TARGET_H
#define POSTFUSE_TEST_FUZZ_TARGET_H

#include "Core/Support/Error.h"

#include <string_view>

namespace postfuse::fuzz {

/// Each target defines it, to give `input` to one reader and use what comes
/// back. Throwing Error is a refusal; any other way out is a fault.
void exercise(std::string_view input);

inline void require(bool holds, const char *property) {
  if (!holds)
    throw std::logic_error(property);
}

} // namespace postfuse::fuzz

#endif // POSTFUSE_TEST_FUZZ_TARGET_H
