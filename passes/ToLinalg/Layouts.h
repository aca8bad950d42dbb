// The *physical* tensor of a layout is the row-major one that has the same
// elements in the same places. For a tag, its axes are those of the tag, and
// then the blocks. For strides it has one axis.

#ifndef POSTFUSE_TOLINALG_LAYOUTS_H
#define POSTFUSE_TOLINALG_LAYOUTS_H

#include "Core/Index/Layout.h"
#include "ToLinalg/Loops.h"

namespace postfuse::structured {

/// Whether the physical shape does not tell the extent of `axis`.
bool hidesExtent(const Layout &layout, unsigned axis);
/// The physical axis that stands for `axis` of a tag, or for its whole blocks.
unsigned physicalAxis(const Layout &layout, unsigned axis);

mlir::RankedTensorType physicalType(mlir::RankedTensorType type);
Extents physicalShape(Builder &builder, const Layout &layout,
                      llvm::ArrayRef<mlir::OpFoldResult> shape);

Position toPhysical(Loops &loops, const Layout &layout,
                    const Position &logical);
/// The inverse, in a tensor of `shape`. It is outside in padding and in gaps.
Position toLogical(Loops &loops, const Layout &layout,
                   llvm::ArrayRef<mlir::OpFoldResult> shape,
                   const Position &physical);

} // namespace postfuse::structured

#endif // POSTFUSE_TOLINALG_LAYOUTS_H
