#ifndef POSTFUSE_EXPAND_FUSEDMULADD_H
#define POSTFUSE_EXPAND_FUSEDMULADD_H

#include "Core/Scalar/ScalarOps.h"

namespace postfuse {

/// a * b + c with a single rounding, on carriers of a float `type` of at most
/// 32 bits. The sum is taken in 64-bit integers, for the types and the targets
/// that have no fused instruction.
Scalar emulateFusedMulAdd(Scalar a, Scalar b, Scalar c, ElementType type);

} // namespace postfuse

#endif // POSTFUSE_EXPAND_FUSEDMULADD_H
