// How the extents of arguments give values to the symbols of a plan.

#ifndef POSTFUSE_CORE_PLAN_SYMBOLS_H
#define POSTFUSE_CORE_PLAN_SYMBOLS_H

#include "Core/Plan/Plan.h"

namespace postfuse {

using Extents = std::vector<int64_t>;

/// Such as `4x?x8`, or `scalar` for rank 0.
std::string formatShape(std::span<const Size> shape);
std::string formatShape(std::span<const int64_t> extents);

/// The symbols for a call whose arguments have the extents in `arguments`.
/// Throws Error if one does not fit the signature or a requirement is not met.
std::vector<int64_t> solveSymbols(const Plan &plan,
                                  std::span<const Extents> arguments);

/// What the constant arguments alone say about the symbols.
struct BoundSymbols {
  /// A symbol that is not settled has a small positive stand-in.
  std::vector<int64_t> values;
  std::vector<bool> settled;

  /// Whether it is the same in every call.
  bool settles(const Size &size) const;
  bool settles(const IndexMap &map) const;
  bool settles(const Kernel &kernel) const;
};

/// As solveSymbols, but ignores the extents of arguments that are not constant.
BoundSymbols solveConstantSymbols(const Plan &plan,
                                  std::span<const Extents> arguments);

Extents extentsOf(const Buffer &buffer, std::span<const int64_t> symbols);
/// The bytes that `buffer` spans. Throws Error if no memory could hold them.
int64_t bytesOf(const Buffer &buffer, std::span<const int64_t> symbols);

} // namespace postfuse

#endif // POSTFUSE_CORE_PLAN_SYMBOLS_H
