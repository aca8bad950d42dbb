// Makes a `linalg.generic` from a function that computes one element.

#ifndef POSTFUSE_TOLINALG_NEST_H
#define POSTFUSE_TOLINALG_NEST_H

#include "Expand/Conversions.h"
#include "ToLinalg/Loops.h"

namespace postfuse::structured {

/// A tensor with no layout and no unsigned type.
struct Memory {
  mlir::Value tensor;
  Extents shape;
};

/// What one iteration gives to one result.
struct Term {
  TypedScalar element;
  /// `ReduceAdd` or the like, if the result combines such terms.
  std::optional<Primitive> reduction;
};

class Nest {
public:
  /// It may be called several times, with finer loops each time.
  using Compute = llvm::function_ref<llvm::SmallVector<Term>(Nest &)>;

  /// Runs `compute` over `shape`, and gives a tensor for each of its terms.
  /// These lack the `reducedAxes`.
  static llvm::SmallVector<Memory>
  create(Builder &builder, llvm::ArrayRef<mlir::OpFoldResult> shape,
         llvm::ArrayRef<int64_t> reducedAxes, Compute compute);

  /// The carrier of the element of `memory` at `position`, which has `type`.
  /// Reads nothing outside the tensor.
  Scalar load(const Memory &memory, ElementType type, const Position &position);

  Body body;
  Loops loops;

private:
  Nest(Builder &builder, llvm::ArrayRef<Loop> nested);

  std::optional<Scalar> loadAsOperand(const Memory &memory, ElementType type,
                                      const Position &position);
  Scalar addOperand(mlir::Value tensor, llvm::ArrayRef<mlir::AffineExpr> axes,
                    ElementType type);
  Scalar extract(const Memory &memory, ElementType type,
                 const Position &position);
  void boundLoops(llvm::ArrayRef<mlir::AffineExpr> kept);
  llvm::SmallVector<Memory> finish(llvm::ArrayRef<Term> terms,
                                   llvm::ArrayRef<mlir::OpFoldResult> shape,
                                   llvm::ArrayRef<int64_t> reducedAxes);

  Builder &builder;
  llvm::SmallVector<mlir::Value> operands;
  llvm::SmallVector<mlir::AffineMap> maps;
};

} // namespace postfuse::structured

#endif // POSTFUSE_TOLINALG_NEST_H
