// A naive interpreter of the graph dialect, which says what the right answer
// is. It shares no code with lowering, and is never tuned. Activations are
// computed in f64, and float sums accumulate in f64.

#ifndef POSTFUSE_COMPILER_REFERENCE_INTERPRETER_H
#define POSTFUSE_COMPILER_REFERENCE_INTERPRETER_H

#include "Core/Plan/Precision.h"
#include "Core/Scalar/Array.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <span>

namespace postfuse::reference {

/// What a back end is allowed to compute in another way than the reference.
struct ErrorModel {
  bool fastMath = false;
  /// That of each product that would have full precision.
  Precision precision = Precision::Full;
};

/// The results of a verified `function`. Besides graph ops it may hold
/// constants, arithmetic on scalars, the loops and branches of `scf`, and the
/// `tensor` ops that take or replace a part, `dim`, `cast`, `from_elements` and
/// `empty` (which gives zeros). A scalar argument is an array of rank 0. Throws
/// Error for any other op, for arguments that do not suit the function, and for
/// dynamic extents that do not agree. With an `errorModel`, the results have
/// `errorBounds`.
std::vector<Array> interpret(mlir::func::FuncOp function,
                             std::span<const Array> arguments,
                             std::optional<ErrorModel> errorModel = {});

} // namespace postfuse::reference

#endif // POSTFUSE_COMPILER_REFERENCE_INTERPRETER_H
