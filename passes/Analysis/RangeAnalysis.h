#ifndef POSTFUSE_ANALYSIS_RANGEANALYSIS_H
#define POSTFUSE_ANALYSIS_RANGEANALYSIS_H

#include "Analysis/Interval.h"
#include "Analysis/Products.h"

#include "llvm/ADT/DenseMap.h"

namespace postfuse {

/// Bounds on the elements of integer tensors, from types, literals and the
/// depth of sums. A value is looked at when a pattern first asks for it, and
/// once.
class RangeAnalysis {
public:
  /// An interval that holds every element of the integer `tensor`.
  Interval of(mlir::Value tensor);

  /// Takes `range` for `tensor`, and looks no further.
  void assume(mlir::Value tensor, const Interval &range) {
    known.insert_or_assign(tensor, range);
  }

  /// Drops the ranges that follow from `op`, which changes or is erased.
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
  Interval ofZeroPoint(Factor factor);
  /// An interval that holds the sums of a product of integers, before scales
  /// and bias, as if nothing overflowed. There is none if the depth is dynamic.
  std::optional<Interval> ofSum(graph::InnerProductOp op);

  llvm::DenseMap<mlir::Value, Interval> known;
};

} // namespace postfuse

#endif // POSTFUSE_ANALYSIS_RANGEANALYSIS_H
