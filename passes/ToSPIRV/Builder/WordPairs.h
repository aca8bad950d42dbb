// Shaders compute with 64-bit integers as pairs of 32-bit words. GPUs have no
// 64-bit arithmetic of their own, and drivers get their emulation wrong:
// NVIDIA's 580 in some quotients and truncations, and Mesa 22 in comparisons.
//
// An I64 is a vector of two words, the low one first, as in memory. Each
// instruction on it is a call of a function that the shader defines once.

#ifndef POSTFUSE_TOSPIRV_BUILDER_WORDPAIRS_H
#define POSTFUSE_TOSPIRV_BUILDER_WORDPAIRS_H

#include "ToSPIRV/Builder/Value.h"

#include <string_view>

namespace postfuse::shader {

Value joinWords(const Value &low, const Value &high);
Value lowWord(const Value &pair);
Value highWord(const Value &pair);

/// Does what the instruction `name` does on 64-bit integers. Gives nothing if
/// no I64 is involved, or if the instruction does that on a pair as it is.
std::optional<Value> applyToWordPairs(std::string_view name, Kind result,
                                      const Values &operands);

} // namespace postfuse::shader

#endif // POSTFUSE_TOSPIRV_BUILDER_WORDPAIRS_H
