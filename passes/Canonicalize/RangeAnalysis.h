#ifndef POSTFUSE_CANONICALIZE_RANGEANALYSIS_H
#define POSTFUSE_CANONICALIZE_RANGEANALYSIS_H

#include "Canonicalize/Interval.h"
#include "Canonicalize/Product.h"

#include "llvm/ADT/DenseMap.h"

namespace postfuse::canonicalize {

/// Bounds on the elements of integer tensors, from types, literals and the
/// depth of sums. A value is looked at when a rule first asks for it, and once.
class RangeAnalysis {
public:
  /// An interval that holds every element of the integer `tensor`.
  Interval of(mlir::Value tensor);

  /// An interval that holds the sums of a product of integers, before scales
  /// and bias, as if nothing overflowed. There is none if the depth is dynamic.
  std::optional<Interval> ofSum(const Product &product);

  /// Takes `range` for `tensor`, and looks no further.
  void assume(mlir::Value tensor, const Interval &range) {
    known.insert_or_assign(tensor, range);
  }

  /// Must be called before `op` is erased.
  void forget(mlir::Operation *op);

private:
  Interval infer(mlir::Value tensor);
  Interval inferBinary(graph::BinaryOp op);
  Interval inferComparison(graph::BinaryOp op);
  Interval inferEltwise(graph::EltwiseOp op);
  Interval inferShift(graph::ShiftOp op);
  Interval inferFixedPoint(graph::FixedPointMultiplyOp op);
  Interval inferProduct(graph::InnerProductOp op);
  Interval inferReduce(graph::ReduceOp op);
  Interval ofAny(mlir::ValueRange tensors);
  Interval ofZeroPoint(const ProductOperand &operand);

  llvm::DenseMap<mlir::Value, Interval> known;
};

} // namespace postfuse::canonicalize

#endif // POSTFUSE_CANONICALIZE_RANGEANALYSIS_H
