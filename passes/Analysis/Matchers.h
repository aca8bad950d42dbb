// Questions about graph values that rewrites and the range analysis ask.

#ifndef POSTFUSE_ANALYSIS_MATCHERS_H
#define POSTFUSE_ANALYSIS_MATCHERS_H

#include "Graph/Ops.h"
#include "Graph/Tensors.h"

#include <limits>
#include <optional>

namespace postfuse {

inline llvm::ArrayRef<int64_t> shapeOf(mlir::Value tensor) {
  return graph::tensorTypeOf(tensor).getShape();
}

inline mlir::Type scalarTypeOf(mlir::Value tensor) {
  return graph::tensorTypeOf(tensor).getElementType();
}

inline bool holdsFloats(mlir::Value tensor) {
  return llvm::isa<mlir::FloatType>(scalarTypeOf(tensor));
}

/// Whether ops on `tensor` compute in `f32`, which their coefficients are.
inline bool computesInF32(mlir::Value tensor) {
  return holdsFloats(tensor) && !scalarTypeOf(tensor).isF64();
}

/// The shape of `tensor`, after as many ones as make it `rank` long.
llvm::SmallVector<int64_t> alignedShapeOf(mlir::Value tensor, size_t rank);

/// Whether the bits of an integer `type` are read as unsigned.
inline bool isUnsigned(mlir::Type type) {
  return type.isUnsignedInteger() || type.isInteger(1);
}

/// The bits in the significand of a float `type`, the implicit one included.
inline int precisionOf(mlir::Type type) {
  return llvm::cast<mlir::FloatType>(type).getFPMantissaWidth();
}

/// Whether every value of the scalar type `from` is one of `to`.
bool isWidening(mlir::Type from, mlir::Type to);

/// The value of a splat, if a double holds it exactly.
std::optional<double> findNumber(mlir::Value tensor);
/// The elements of an integer literal; null for any other tensor.
mlir::DenseIntElementsAttr findIntegerLiteral(mlir::Value tensor);
/// The one amount that `op` shifts all elements by, clamped as the op says.
std::optional<int64_t> findShiftAmount(graph::ShiftOp op);

// Each of these is null unless such an op defines `value`.
graph::BinaryOp findBinary(mlir::Value value, graph::BinaryKind kind);
graph::EltwiseOp findEltwise(mlir::Value value, graph::Algorithm algorithm);
/// The input of a `cast`, or of a `reorder` that only converts.
mlir::Value findConverted(mlir::Value value);
/// The input of such a conversion that keeps every value.
mlir::Value findWidened(mlir::Value value);
/// The input of an op that only moves, repeats or drops elements.
mlir::Value findViewed(mlir::Value value);

/// The narrowest tensor that `value` is an exact conversion of, or `value`.
/// Integers stay integers, and floats stay floats.
mlir::Value stripWidenings(mlir::Value value);

/// The operands of a commutative op, in both orders.
std::array<std::pair<mlir::Value, mlir::Value>, 2>
bothOrders(graph::BinaryOp op);

/// A binary op on a splat and on a tensor that has the result's shape.
struct SplatOperation {
  mlir::Value input;
  double number;
  bool isNumberFirst;
};
std::optional<SplatOperation> findSplatOperation(graph::BinaryOp op);

/// `min(max(input, low), high)`, with `low <= high`.
struct Clamp {
  static constexpr double none = std::numeric_limits<double>::infinity();
  mlir::Value input;
  double low = -none;
  double high = none;
};
/// Reads `value` as one `min`, `max`, `relu` or float `clip` with fixed bounds.
std::optional<Clamp> findBound(mlir::Value value);
/// The same, but takes a lower and an upper bound in either order together. A
/// value that is not clamped is its own input.
Clamp findClamp(mlir::Value value);

} // namespace postfuse

#endif // POSTFUSE_ANALYSIS_MATCHERS_H
