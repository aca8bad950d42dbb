#ifndef POSTFUSE_TOSPIRV_EMITTER_EMITPRIMITIVE_H
#define POSTFUSE_TOSPIRV_EMITTER_EMITPRIMITIVE_H

#include "Core/Scalar/Program.h"
#include "ToSPIRV/Builder/Builder.h"

namespace postfuse::shader {

/// Computes a primitive that has operands and is no reduction.
///
/// Vulkan lets a quotient or a root be a few units off in the last place. They
/// are corrected if `exact`, unless they or an operand are subnormal. Those of
/// F64 are the device's.
Value emitPrimitive(Primitive primitive, Kind result, const Values &operands,
                    bool exact = true);

} // namespace postfuse::shader

#endif // POSTFUSE_TOSPIRV_EMITTER_EMITPRIMITIVE_H
