#ifndef POSTFUSE_COMPILER_DRIVER_INPUTDIALECTS_H
#define POSTFUSE_COMPILER_DRIVER_INPUTDIALECTS_H

#include "postfuse/Registration.h"

namespace postfuse {

/// Adds our dialects, those that the import reads, and those that commonly
/// stand beside them in a file. That is all it takes to make a module, and
/// links a fraction of the code that `registerDialects` does.
void registerInputDialects(mlir::DialectRegistry &registry);

} // namespace postfuse

#endif // POSTFUSE_COMPILER_DRIVER_INPUTDIALECTS_H
