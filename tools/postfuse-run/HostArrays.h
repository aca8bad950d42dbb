// The arguments and results of a program with host ops, which may have types
// that no kernel has.

#ifndef POSTFUSE_RUN_HOSTARRAYS_H
#define POSTFUSE_RUN_HOSTARRAYS_H

#include "Core/Scalar/Array.h"
#include "Support/CommandLine.h"

#include "mlir/IR/TypeRange.h"

namespace postfuse::tools {

/// An array with no data, and with -1 for each dynamic extent. A scalar has
/// rank 0, and an index is an S64. Throws Error
/// for a type that cannot travel in a `.npy` file.
Array describeHostType(mlir::Type type);

/// What `--input` names, or else seeded random data, as host code reads it.
std::vector<Array> makeHostArguments(mlir::TypeRange types,
                                     const CommandLine &line);

/// Extends the bits that host code defines of each element to the whole item.
void extendItems(Array &array);

void printHostArray(std::ostream &stream, const Array &array, mlir::Type type);

} // namespace postfuse::tools

#endif // POSTFUSE_RUN_HOSTARRAYS_H
