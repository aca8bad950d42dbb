// Decides which ops share a kernel, and changes nothing.
//
// Ops are taken in order. Each tries to join the group of one of its producers,
// which then tries to take in the groups of the others. A group *owns* its ops.
//
// An op that is cheap to redo, such as a view, is *deferred*: it has no owner,
// and each group that needs its result recomputes it. If that result has to be
// in memory after all, the op is *materialized*: placed like any other.

#ifndef POSTFUSE_FUSE_GROUPING_H
#define POSTFUSE_FUSE_GROUPING_H

#include "Analysis/Shapes.h"
#include "postfuse/Patterns.h"

namespace postfuse::fuse {

/// Ops that run as one kernel, or a single op of any dialect.
struct Unit {
  /// In the order of their block. An op may be in several units.
  llvm::SmallVector<mlir::Operation *> ops;
  /// Those that it does not merely recompute. Others take their results from
  /// it.
  llvm::SmallVector<mlir::Operation *> owned;
  /// A lone op is a kernel as it is. But a concat is one only in a chain, and
  /// only a chain makes a veto hold when fusion runs again.
  bool needsChain = false;
};

/// The units that do the work of `block`, in an order in which they can run.
/// An op in `constantWork` shares none with an op outside it. `control` may be
/// null.
llvm::SmallVector<Unit, 0>
groupOps(mlir::Block &block, ShapeAnalysis &shapes,
         const llvm::DenseSet<mlir::Operation *> &constantWork,
         const FusionControl &control);

} // namespace postfuse::fuse

#endif // POSTFUSE_FUSE_GROUPING_H
