#ifndef POSTFUSE_COMPILER_DRIVER_LITERALS_H
#define POSTFUSE_COMPILER_DRIVER_LITERALS_H

#include "Compiler/Driver/Resources.h"

#include "mlir/IR/Attributes.h"

namespace postfuse {

/// The bytes of the constant `value` as they lie in `buffer`: in its layout,
/// with zeros for padding. One of `resources` that already lies so is shared,
/// and not read. Throws Error if the values are not at hand.
SharedBytes exportLiteral(mlir::Attribute value, const Buffer &buffer,
                          const Resources &resources);

} // namespace postfuse

#endif // POSTFUSE_COMPILER_DRIVER_LITERALS_H
