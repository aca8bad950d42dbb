// Some integers are known as soon as a call is made, before any kernel runs:
// extents, scalar arguments, elements of arguments, and arithmetic on those. A
// plan holds them as sizes, so they can be extents and offsets.

#ifndef POSTFUSE_ANALYSIS_CALLVALUES_H
#define POSTFUSE_ANALYSIS_CALLVALUES_H

#include "Analysis/SymbolicSizes.h"

#include "mlir/IR/Operation.h"

namespace postfuse {

/// The element of an argument that the integer `scalar` is, if it is one.
std::optional<ArgumentValue> findArgumentValue(mlir::Value scalar);

/// The integers that `op` computes its result from, if sizes can follow it.
std::optional<llvm::SmallVector<mlir::Value>>
findSizeOperands(mlir::Operation *op);

/// The result of such an op from those operands. Where its type could wrap,
/// `sizes` requires that it does not.
Size evaluateSizeOp(mlir::Operation *op, const Shape &operands,
                    SymbolicSizes &sizes);

/// The value of `expression`, whose dimensions and then symbols are `operands`.
Size evaluateAffine(mlir::AffineExpr expression, unsigned dimensions,
                    const Shape &operands, SymbolicSizes &sizes);

/// Remembers its answers, so no op may be erased while it lives.
class CallValues {
public:
  /// Whether `scalar` is known as soon as its function is called.
  bool contains(mlir::Value scalar);

private:
  llvm::DenseMap<mlir::Value, bool> answers;
};

} // namespace postfuse

#endif // POSTFUSE_ANALYSIS_CALLVALUES_H
