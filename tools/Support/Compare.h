#ifndef POSTFUSE_SUPPORT_COMPARE_H
#define POSTFUSE_SUPPORT_COMPARE_H

#include "Core/Scalar/Array.h"

#include <optional>
#include <string>

namespace postfuse::tools {

/// How `found` differs from `expected` by more than `tolerance` allows, or
/// nothing if it does not.
///
/// An element may be off by `tolerance` times the sum of its magnitude and the
/// mean magnitude. Where that is not 0, an integer may have been rounded the
/// other way, so one in a hundred may be off by one more.
std::optional<std::string>
findMismatch(const Array &found, const Array &expected, double tolerance);

} // namespace postfuse::tools

#endif // POSTFUSE_SUPPORT_COMPARE_H
