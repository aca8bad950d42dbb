// Decides which ops share a kernel, and changes nothing.
//
// Ops are taken in order. Each tries to join the group of one of its producers,
// which then tries to take in the groups of the others. A group *owns* its ops.
//
// An op that is cheap to redo has no owner at first. It *floats*, and each
// group that needs its result *borrows* it. Only if that result has to be in
// memory is the op *settled*: placed like any other.

#ifndef POSTFUSE_FUSE_GROUPING_H
#define POSTFUSE_FUSE_GROUPING_H

#include "Analysis/Shapes.h"

namespace postfuse::fuse {

/// Ops that run as one kernel, or a single op of any dialect.
struct Unit {
  /// In the order of their block. An op may be in several units.
  llvm::SmallVector<mlir::Operation *> ops;
  /// The values that others take from this unit.
  llvm::SmallVector<mlir::Value> outputs;
  /// Whether it is a concat that is a kernel by itself.
  bool isFusedConcat = false;
};

/// The units that do the work of `block`, in an order in which they can run.
/// An op in `constantWork` shares none with an op outside it.
llvm::SmallVector<Unit, 0>
groupOps(mlir::Block &block, ShapeAnalysis &shapes,
         const llvm::DenseSet<mlir::Operation *> &constantWork);

} // namespace postfuse::fuse

#endif // POSTFUSE_FUSE_GROUPING_H
