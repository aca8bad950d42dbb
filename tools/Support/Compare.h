#ifndef POSTFUSE_SUPPORT_COMPARE_H
#define POSTFUSE_SUPPORT_COMPARE_H

#include "Core/Scalar/Array.h"

#include <optional>
#include <string>

namespace postfuse::tools {

/// How `found` differs from `expected` by more than its `errorBounds` allow, or
/// nothing if it does not.
///
/// Of the integers that may have been rounded the other way, only a few may be:
/// more would mean another rounding rule.
std::optional<std::string> findMismatch(const Array &found,
                                        const Array &expected);

/// The largest finite difference between two arrays of one type and shape.
double largestDifference(const Array &found, const Array &expected);

} // namespace postfuse::tools

#endif // POSTFUSE_SUPPORT_COMPARE_H
