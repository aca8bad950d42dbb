#ifndef POSTFUSE_CORE_PLAN_DESCRIBE_H
#define POSTFUSE_CORE_PLAN_DESCRIBE_H

#include "Core/Plan/Kernel.h"

namespace postfuse {

/// `map`, `contraction` or `reduce`.
std::string_view nameOf(Kernel::Kind kind);
/// `i1`, `i32`, `i64` or `f32`.
std::string_view nameOf(ScalarType type);

/// A kernel as text for people: a line with its kind and loops, and then an
/// indented line for each operand, instruction and store.
std::string describe(const Kernel &kernel);

} // namespace postfuse

#endif // POSTFUSE_CORE_PLAN_DESCRIBE_H
