#ifndef POSTFUSE_COMPILER_DRIVER_BYTECODE_BUILTINS_H
#define POSTFUSE_COMPILER_DRIVER_BYTECODE_BUILTINS_H

#include "mlir/Bytecode/BytecodeReaderConfig.h"

namespace postfuse::bytecode {

/// Has each builtin attribute and type verified as it is read from a file of
/// `fileSize` bytes. Without assertions MLIR does that only for text, so a
/// constant could have less data than its type says.
void verifyBuiltins(mlir::BytecodeReaderConfig &config, size_t fileSize);

} // namespace postfuse::bytecode

#endif // POSTFUSE_COMPILER_DRIVER_BYTECODE_BUILTINS_H
