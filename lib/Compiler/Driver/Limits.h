// MLIR parses, verifies and prints by recursion, and has no limits of its own.
// These checks take linear time. docs/limits.md has the rest.

#ifndef POSTFUSE_COMPILER_DRIVER_LIMITS_H
#define POSTFUSE_COMPILER_DRIVER_LIMITS_H

#include <cstddef>
#include <string_view>

namespace postfuse {

inline constexpr size_t maxSourceBytes = size_t{16} << 30;
/// Of brackets in text, and of regions and attributes in bytecode.
inline constexpr size_t maxNesting = 512;
/// How much longer than the whole source one alias may be when written out, or
/// one attribute or type of bytecode.
inline constexpr size_t maxAliasGrowth = size_t{16} << 20;
/// Of a number or a shape, which MLIR reads in quadratic time.
inline constexpr size_t maxNumberLength = 4096;

inline constexpr std::string_view bytecodeMagic = "ML\xEFR";

// Each of these throws Error, which starts with `name`, past a limit.

/// The part of `contents` that MLIR may be given: all but a byte-order mark.
std::string_view admitSource(std::string_view contents, std::string_view name);

/// The check of text, which bytecode also holds.
void checkText(std::string_view text, std::string_view name);
/// The check of something in bytecode that lies `depth` levels down.
void checkDepth(size_t depth, std::string_view name);

} // namespace postfuse

#endif // POSTFUSE_COMPILER_DRIVER_LIMITS_H
