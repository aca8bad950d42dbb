// The views that convolutions and poolings are made of.

#ifndef POSTFUSE_DECOMPOSE_SPATIAL_H
#define POSTFUSE_DECOMPOSE_SPATIAL_H

#include "Graph/Ops.h"

#include "mlir/IR/PatternMatch.h"

namespace postfuse {

/// Takes each convolution and pooling apart: into a pad, a window, and an inner
/// product or a reduction, with the channels as the last axis.
void populateWindowPatterns(mlir::RewritePatternSet &patterns);
/// The part of those that makes plain convolutions of the others.
void populateConvolutionRewrites(mlir::RewritePatternSet &patterns);
/// The part that spares a convolution its products with much padding.
void populateTapSplitting(mlir::RewritePatternSet &patterns);

/// Creates views of `[N, C, ...]` tensors. It leaves out those that do nothing.
class SpatialBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using Value = mlir::Value;
  using Extents = llvm::SmallVector<mlir::OpFoldResult>;

  SpatialBuilder(mlir::Operation *op, mlir::PatternRewriter &rewriter)
      : ImplicitLocOpBuilder(op->getLoc(), rewriter) {}

  Extents shapeOf(Value tensor);
  mlir::OpFoldResult multiply(mlir::OpFoldResult extent, int64_t factor);
  Value number(mlir::Type element, int value);
  Value cast(Value tensor, mlir::Type element);
  Value reshape(Value tensor, const Extents &shape);
  /// Replaces `count` axes from `axis` on by static ones of `extents`.
  Value replaceAxes(Value tensor, size_t axis, size_t count,
                    llvm::ArrayRef<int64_t> extents);
  Value transpose(Value tensor, llvm::ArrayRef<int64_t> permutation);
  Value moveAxis(Value tensor, int64_t from, int64_t to);
  /// Reduces `count` axes from `axis` on, and drops them.
  Value reduceAxes(graph::ReduceKind kind, Value terms, int64_t axis,
                   int64_t count);

  /// Pads the last axes with `fill`, as `low` and `high` of `windows` say. A
  /// negative amount crops.
  Value resize(Value tensor, Value fill,
               llvm::ArrayRef<graph::WindowAxis> windows);

  /// Pads `[N, C, ...]` with `fill`, or else with zeros, into a tensor that has
  /// its channels last in memory.
  Value padSource(Value tensor, Value fill,
                  llvm::ArrayRef<graph::WindowAxis> windows);

  /// `[N, C, ...]` as `[N, windows..., taps..., C]`, padded with `fill`.
  /// `staysPlanar` leaves the channels of an argument where they are in memory.
  Value slide(Value tensor, Value fill, graph::WindowAxes windows,
              bool staysPlanar = false);
};

} // namespace postfuse

#endif // POSTFUSE_DECOMPOSE_SPATIAL_H
