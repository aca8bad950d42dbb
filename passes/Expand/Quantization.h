#ifndef POSTFUSE_EXPAND_QUANTIZATION_H
#define POSTFUSE_EXPAND_QUANTIZATION_H

#include "Expand/Conversions.h"

namespace postfuse {

/// The operands of `postfuse.reorder` at one index.
struct ReorderOperands {
  TypedScalar input;
  std::optional<TypedScalar> inputScale;
  std::optional<TypedScalar> inputZeroPoint;
  std::optional<TypedScalar> outputScale;
  std::optional<TypedScalar> outputZeroPoint;
  std::optional<TypedScalar> previous;
  float beta = 1;
};

/// The value that a reorder to `resultType` goes on to convert. Its type is
/// whichever holds it, or saturates it in the same way.
TypedScalar applyParameters(const ReorderOperands &operands,
                            ElementType resultType);

/// `postfuse.sum`; the result has the type of `input`.
Scalar accumulate(TypedScalar input, TypedScalar previous, float scale,
                  int32_t zeroPoint);

} // namespace postfuse

#endif // POSTFUSE_EXPAND_QUANTIZATION_H
