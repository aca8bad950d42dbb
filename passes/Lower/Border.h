// A product or a reduction stores its result straight into the padded tensor
// that a window will read. A small map then fills only the border around it.

#ifndef POSTFUSE_LOWER_BORDER_H
#define POSTFUSE_LOWER_BORDER_H

#include "Analysis/Legal.h"
#include "Analysis/Shapes.h"
#include "Core/Plan/Kernel.h"

namespace postfuse::lower {

/// A map that stores into the padded tensor.
struct Border {
  Kernel kernel;
  /// The one tensor that it reads; null if it stores a known number.
  mlir::Value fill;
};

/// The kernel that stores `fill`, which has one element, in the padding of
/// `pad`.
Legal<Border> emitBorder(ShapeAnalysis &shapes, graph::PadOp pad,
                         mlir::Value fill);

} // namespace postfuse::lower

#endif // POSTFUSE_LOWER_BORDER_H
