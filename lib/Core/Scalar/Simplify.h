#ifndef POSTFUSE_CORE_SCALAR_SIMPLIFY_H
#define POSTFUSE_CORE_SCALAR_SIMPLIFY_H

#include "Core/Scalar/ProgramBuilder.h"

namespace postfuse {

/// A cheaper value with the bits of `instruction` (NaN payloads aside), if
/// there is one. A commutative primitive has its constant on the right. The
/// builder calls this on every instruction that it cannot evaluate.
std::optional<Scalar> simplify(ProgramBuilder &builder,
                               const Instruction &instruction);

} // namespace postfuse

#endif // POSTFUSE_CORE_SCALAR_SIMPLIFY_H
