#ifndef POSTFUSE_COMPILER_LITERALS_H
#define POSTFUSE_COMPILER_LITERALS_H

#include "Core/Plan.h"

#include "mlir/IR/Attributes.h"

namespace postfuse {

/// The bytes of the constant `value` as they lie in `buffer`: in its layout,
/// with zeros for padding. Throws Error if the values are not at hand.
SharedBytes exportLiteral(mlir::Attribute value, const Buffer &buffer);

} // namespace postfuse

#endif // POSTFUSE_COMPILER_LITERALS_H
