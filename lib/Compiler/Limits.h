// MLIR parses, verifies and prints by recursion, and has no limits of its own.
// These checks take linear time and no recursion. docs/limits.md has the rest.

#ifndef POSTFUSE_COMPILER_LIMITS_H
#define POSTFUSE_COMPILER_LIMITS_H

#include <cstddef>
#include <string_view>

namespace postfuse {

inline constexpr size_t maxSourceBytes = size_t{16} << 30;
/// Of brackets in text, and of regions and attributes in bytecode.
inline constexpr size_t maxNesting = 512;
/// How much longer than the whole source one alias may be when written out.
inline constexpr size_t maxAliasGrowth = size_t{16} << 20;
/// Of a number or a shape, which MLIR reads in quadratic time.
inline constexpr size_t maxNumberLength = 4096;

/// The part of `contents` that MLIR's parser may be given: all but a byte-order
/// mark. Throws Error, which starts with `name`, if it is past a limit. It does
/// not look into bytecode.
std::string_view admitSource(std::string_view contents, std::string_view name);

} // namespace postfuse

#endif // POSTFUSE_COMPILER_LIMITS_H
