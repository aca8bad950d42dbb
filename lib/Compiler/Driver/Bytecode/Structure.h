// MLIR's reader allocates whatever a count asks for, and follows a cycle for
// ever. So a file is walked once before that, without building anything. The
// format is described at https://mlir.llvm.org/docs/BytecodeFormat.

#ifndef POSTFUSE_COMPILER_DRIVER_BYTECODE_STRUCTURE_H
#define POSTFUSE_COMPILER_DRIVER_BYTECODE_STRUCTURE_H

#include <string_view>

namespace postfuse::bytecode {

/// Throws Error, which starts with `name`, if the sections and counts of `file`
/// do not fit it, or if it is past a limit.
void checkStructure(std::string_view file, std::string_view name);

} // namespace postfuse::bytecode

#endif // POSTFUSE_COMPILER_DRIVER_BYTECODE_STRUCTURE_H
