#ifndef POSTFUSE_COMPILER_DRIVER_BYTECODE_ENTRIES_H
#define POSTFUSE_COMPILER_DRIVER_BYTECODE_ENTRIES_H

#include "Compiler/Driver/Bytecode/Cursor.h"

#include "llvm/ADT/ArrayRef.h"

namespace postfuse::bytecode {

/// Checks the attributes and types that the section `offsets` finds in the
/// section `data`: their counts fit, none holds itself, and none nests too deep
/// or expands to more than `mostBytes`. Throws Error.
void checkEntries(Cursor offsets, Cursor data,
                  llvm::ArrayRef<llvm::StringRef> dialects, size_t mostBytes);

} // namespace postfuse::bytecode

#endif // POSTFUSE_COMPILER_DRIVER_BYTECODE_ENTRIES_H
