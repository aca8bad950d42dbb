#ifndef POSTFUSE_CORE_SCALAR_ENCODING_H
#define POSTFUSE_CORE_SCALAR_ENCODING_H

#include "Core/Scalar/ProgramBuilder.h"

namespace postfuse {

/// The F32 value of an element of `type`, given as a load gives it. An f64 and
/// wide integers are rounded to even.
Scalar decodeToFloat(Scalar carrier, ElementType type);

/// The same as an F64. Only a 64-bit integer is rounded.
Scalar decodeToDouble(Scalar carrier, ElementType type);

/// Rounds an F32 to the float type `type`, once and to even, and gives what a
/// store takes. An overflow gives infinity, or NaN for e4m3.
Scalar encodeFloat(Scalar value, ElementType type);

} // namespace postfuse

#endif // POSTFUSE_CORE_SCALAR_ENCODING_H
