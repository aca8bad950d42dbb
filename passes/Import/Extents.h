// The extents of tensors, as numbers where they are known and as index values
// where they are not.

#ifndef POSTFUSE_IMPORT_EXTENTS_H
#define POSTFUSE_IMPORT_EXTENTS_H

#include "mlir/IR/AffineExpr.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"

#include "Import/ExtentAlgebra.h"

namespace postfuse::importer {

using Extent = mlir::OpFoldResult;
using Shape = llvm::SmallVector<Extent>;

/// Finds extents and computes with them, at a builder's insertion point.
/// It remembers its answers, so no op may be erased while it lives.
class Extents {
public:
  explicit Extents(mlir::ImplicitLocOpBuilder &builder) : builder(builder) {}

  /// Traces an extent back to where it enters the graph. Asking `tensor` itself
  /// would force it into memory.
  Extent of(mlir::Value tensor, int64_t axis);
  Shape of(mlir::Value tensor);
  /// The value of `op`, if it is a `tensor.dim` of a constant, valid axis.
  std::optional<Extent> ofDim(mlir::Operation *op);
  /// States an extent that is no operand's, for a tensor that was just made.
  void record(mlir::Value tensor, int64_t axis, Extent extent) {
    known[{tensor, axis}] = extent;
  }

  Extent constant(int64_t number) { return builder.getIndexAttr(number); }
  Extent add(Extent lhs, Extent rhs);
  Extent subtract(Extent lhs, Extent rhs);
  Extent multiply(Extent lhs, Extent rhs);
  Extent floorDivide(Extent lhs, Extent rhs);
  Extent maximum(Extent lhs, Extent rhs);
  Extent product(llvm::ArrayRef<Extent> factors);
  /// The value of `expression`, whose dimensions and symbols are given.
  Extent evaluate(mlir::AffineExpr expression, mlir::ValueRange dimensions,
                  mlir::ValueRange symbols);

  mlir::Value materialize(Extent extent);

  /// The `arith` op `Op` on two indices, in its simplest form.
  template <typename Op> Extent apply(Extent lhs, Extent rhs) {
    mlir::Value left = materialize(lhs);
    mlir::Value right = materialize(rhs);
    return algebra.simplify(builder.createOrFold<Op>(left, right));
  }

  ExtentAlgebra algebra;

private:
  Extent measure(mlir::Value tensor, int64_t axis);

  mlir::ImplicitLocOpBuilder &builder;
  llvm::DenseMap<std::pair<mlir::Value, int64_t>, Extent> known;
};

} // namespace postfuse::importer

#endif // POSTFUSE_IMPORT_EXTENTS_H
