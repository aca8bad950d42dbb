// How the tensors of a call give values to the symbols of a plan.

#ifndef POSTFUSE_CORE_PLAN_SYMBOLS_H
#define POSTFUSE_CORE_PLAN_SYMBOLS_H

#include "Core/Plan/Plan.h"
#include "Core/Scalar/Array.h"

namespace postfuse {

using Extents = std::vector<int64_t>;

/// Such as `4x?x8`, or `scalar` for rank 0.
std::string formatShape(std::span<const Size> shape);
std::string formatShape(std::span<const int64_t> extents);

/// By symbol, the element or the stride that it is defined by, where the call
/// has one. The list may be short, and its other entries are not read.
using Observations = std::vector<std::optional<int64_t>>;

/// Throws Error unless an argument of `shape` has the element `value`.
void requireElement(const ArgumentValue &value, const Extents &shape);
/// The element number `index` of integers of `type`, which has whole bytes. An
/// unsigned one beyond 2^63 gives the greatest number that there is.
int64_t readInteger(const std::byte *elements, ElementType type, int64_t index);

/// The symbols for a call whose arguments have the extents in `arguments`.
/// Throws Error if one does not fit the signature or a requirement is not met.
/// A stride that is not `observed` leaves no gaps, and an element that is not
/// has a stand-in.
std::vector<int64_t> solveSymbols(const Plan &plan,
                                  std::span<const Extents> arguments,
                                  const Observations &observed = {});
/// The same for arguments with these shapes and elements.
std::vector<int64_t> solveSymbols(const Plan &plan,
                                  std::span<const Array> arguments);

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
                                  std::span<const Extents> arguments,
                                  const Observations &observed = {});

/// The buffer whose stride `symbol` is.
const Buffer &bufferOf(const Plan &plan, const TensorStride &symbol);

Extents extentsOf(const Buffer &buffer, std::span<const int64_t> symbols);
/// The bytes that `buffer` spans. Throws Error if no memory could hold them.
int64_t bytesOf(const Buffer &buffer, std::span<const int64_t> symbols);

} // namespace postfuse

#endif // POSTFUSE_CORE_PLAN_SYMBOLS_H
