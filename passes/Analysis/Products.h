// How an inner product divides into a contraction and the program after it.

#ifndef POSTFUSE_ANALYSIS_PRODUCTS_H
#define POSTFUSE_ANALYSIS_PRODUCTS_H

#include "Core/Scalar/ElementType.h"
#include "Graph/Ops.h"

namespace postfuse {

/// The source or the weights of a product. Absent parameters are null.
struct Factor {
  mutable graph::InnerProductOp op;
  bool isWeights = false;

  static Factor sourceOf(graph::InnerProductOp op) { return {op, false}; }
  static Factor weightsOf(graph::InnerProductOp op) { return {op, true}; }

  Factor other() const { return {op, !isWeights}; }
  llvm::StringRef name() const { return isWeights ? "weights" : "source"; }
  std::string letters() const;
  mlir::Value tensor() const;
  mlir::Value scale() const;
  mlir::Value zeroPoint() const;
  void assign(mlir::Value tensor, mlir::Value scale,
              mlir::Value zeroPoint) const;

  /// Whether `parameter`, which may be null, varies along a summed axis.
  bool varies(mlir::Value parameter) const;
  /// The same for a parameter of `shape`.
  bool varies(llvm::ArrayRef<int64_t> shape) const;
};

/// Whether `op` sums integers and not floats.
bool sumsIntegers(graph::InnerProductOp op);
/// Whether it sums them in 64 bits, which no contraction does.
bool sumsIn64Bits(graph::InnerProductOp op);
/// The type of its sums, if they are integers.
mlir::Type integerSumType(graph::InnerProductOp op);
/// The number of terms in each of its sums, if that is static.
std::optional<int64_t> countTerms(graph::InnerProductOp op);

/// Whether a contraction can read elements of `type`.
bool isReadable(ElementType type);
/// Whether it can expand weights of `type` with a scale and a zero point.
bool isQuantized(ElementType type);

/// Why a contraction cannot take `factor` as it is, if it cannot.
std::optional<llvm::StringRef> findObstacle(Factor factor);
/// Whether one kernel can express `op`.
bool fitsOneKernel(graph::InnerProductOp op);

} // namespace postfuse

#endif // POSTFUSE_ANALYSIS_PRODUCTS_H
