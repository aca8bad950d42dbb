// How far a back end's elements may lie from the reference's.
//
// Each element gets a bound of its own, from its own terms. An op that a back
// end may round otherwise adds to the bounds, and every op passes on those of
// its operands: it is run again with each operand at either end of its bounds.
// So an exact op keeps exact elements exact, and a rounding may tip only where
// its argument is near a tie.

#ifndef POSTFUSE_COMPILER_REFERENCE_ERRORBOUNDS_H
#define POSTFUSE_COMPILER_REFERENCE_ERRORBOUNDS_H

#include "Compiler/Reference/Frame.h"

#include <span>

namespace postfuse::reference {

/// Room for an activation's error, or for another order of summation, as a
/// fraction of the value.
inline constexpr float relativeTolerance = 1e-4F;

/// Sets the `errorBounds` of `results`, which `compute` gave for `op`. It calls
/// `compute` again with other operands in `frame`, and puts them back.
void boundErrors(mlir::Operation *op, Frame &frame, std::span<Array> results,
                 llvm::function_ref<std::vector<Array>()> compute);

} // namespace postfuse::reference

#endif // POSTFUSE_COMPILER_REFERENCE_ERRORBOUNDS_H
