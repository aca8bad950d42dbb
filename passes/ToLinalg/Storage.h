#ifndef POSTFUSE_TOLINALG_STORAGE_H
#define POSTFUSE_TOLINALG_STORAGE_H

#include "Core/Index/Layout.h"
#include "ToLinalg/Nest.h"

namespace postfuse::structured {

/// The axis of `op`, if that is a `tensor.dim` of a known one.
std::optional<int64_t> findMeasuredAxis(mlir::Operation *op);

/// The physical tensor of a graph tensor.
struct Stored {
  Memory memory;
  Layout layout;
};

/// The shapes of graph tensors, and the new tensors that hold their elements.
class Storage {
public:
  /// Equal extents are mostly the same value, since those of a graph op's
  /// results are taken from its operands.
  Extents shapeOf(mlir::Value tensor);
  void setShape(mlir::Value tensor, Extents shape);
  /// Finds the shapes of the results of the graph op `op`, which then counts as
  /// being computed wherever it is needed, until it is stored.
  void admit(Builder &builder, mlir::Operation *op);

  /// Whether `tensor` is not in memory, and has to be computed by its op.
  bool isComputed(mlir::Value tensor) const;
  /// Where `tensor`, which is not computed, lies.
  Stored find(mlir::Value tensor);
  void store(mlir::Value tensor, Stored place);

  /// What the loops of an op that combines elements have left.
  llvm::DenseMap<mlir::Operation *, Memory> sums;

private:
  mlir::OpFoldResult resolve(mlir::Value index);
  mlir::OpFoldResult inferExtent(Builder &builder, mlir::Value result,
                                 unsigned axis);

  llvm::DenseMap<mlir::Value, Extents> shapes;
  llvm::DenseSet<mlir::Operation *> admitted;
  llvm::DenseMap<mlir::Value, Stored> stored;
};

} // namespace postfuse::structured

#endif // POSTFUSE_TOLINALG_STORAGE_H
