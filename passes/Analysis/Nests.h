// The nests of loops that a placement (see Placement.h) may start from.

#ifndef POSTFUSE_ANALYSIS_NESTS_H
#define POSTFUSE_ANALYSIS_NESTS_H

#include "Analysis/Shapes.h"

namespace postfuse {

/// Whether `op` decides the kind of its kernel, and its loops.
bool isCore(mlir::Operation *op);

/// The axes of the anchor that `core`, which may be null, reduces.
llvm::ArrayRef<int64_t> reducedAxesOf(mlir::Operation *core);

/// The axis of the anchor that each of the first loops runs over.
llvm::SmallVector<int64_t> orderAxes(mlir::Operation *core, int64_t rank);

/// The letter of each loop of a contraction.
std::string loopLetters(const graph::ProductAxes &axes);

/// All loops of a kernel whose anchor is run over with `extents`.
Shape makeLoops(const ShapeAnalysis &shapes, mlir::Operation *core,
                const Shape &extents);

/// An anchor, and the extents of the loops over it.
struct Candidate {
  mlir::Value anchor;
  const Shape *extents;
  bool maySkipZeros = false;
};

/// Those that are worth trying for `ops`, the best first.
llvm::SmallVector<Candidate>
findCandidates(const ShapeAnalysis &shapes, mlir::Operation *core,
               llvm::ArrayRef<mlir::Operation *> ops);

} // namespace postfuse

#endif // POSTFUSE_ANALYSIS_NESTS_H
