// An operand map says which element of an operand an op needs for one element
// of its result. It has an entry for each axis of the operand:
//
//   transpose [1, 0]               Same 1, Same 0
//   a row that is broadcast        Repeated 0, Same 1
//   slice offsets [4] steps [-2]   Strided 0, with the offset 4 and the step -2
//   pad low [1]                    Padded 0, with the offset -1

#ifndef POSTFUSE_GRAPH_OPERANDMAP_H
#define POSTFUSE_GRAPH_OPERANDMAP_H

#include "mlir/IR/Value.h"

namespace postfuse::graph {

/// The coordinate on an axis of the operand, given the coordinate `c` on the
/// axis `source` of the result.
struct AxisMap {
  enum Kind : uint8_t {
    /// `c`. The two extents are equal.
    Same,
    /// 0. The axis has the static extent 1.
    Repeated,
    /// The number of the group that holds `c`. The axis has an element for each
    /// of some groups of equal size.
    Grouped,
    /// `offset + step * c`, plus `dilation` times the coordinate on the axis
    /// `tap` of the result if there is one. It never leaves the axis.
    Strided,
    /// `offset + step * c`. Where that leaves the axis, there is no element.
    Padded,
    /// Like `Padded`, for an axis that begins where that of the operand before
    /// it ends.
    Joined,
    /// `c % groups * (extent / groups) + c / groups`.
    Shuffled,
    /// The inverse of `Shuffled`.
    Unshuffled,
    /// An index that the op computes.
    Picked,
  };

  Kind kind = Same;
  unsigned source = 0;
  int64_t offset = 0;
  int64_t step = 1;
  int64_t groups = 1;
  std::optional<unsigned> tap;
  int64_t dilation = 1;

  /// Whether the coordinate is `c`, or that of the group that holds `c`.
  bool isAligned() const {
    return kind == Same || kind == Repeated || kind == Grouped;
  }
  bool mayLeave() const { return kind == Padded || kind == Joined; }
};

struct OperandMap {
  mlir::Value operand;
  /// The result, or the operand that a parameter describes.
  mlir::Value whole;
  llvm::SmallVector<AxisMap> axes;
  /// Whether the two tensors have the same elements in row-major order. The map
  /// then has no axes.
  bool isReshape = false;

  // These align the last axes. An absent `operand` is null, and has no axes.

  /// Each axis is of the given `kind`.
  static OperandMap identity(mlir::Value operand, mlir::Value whole,
                             AxisMap::Kind kind = AxisMap::Same);
  /// `operand` broadcasts to `whole`.
  static OperandMap broadcast(mlir::Value operand, mlir::Value whole);
  /// `operand` is a scale or a zero point of `whole`.
  static OperandMap parameter(mlir::Value operand, mlir::Value whole);
};

/// The map of a tensor operand of an op that has `IndexingOpInterface`.
OperandMap mapOf(mlir::OpOperand &operand);
/// The maps of all tensor operands of `op`; none if it lacks that interface.
llvm::SmallVector<OperandMap, 2> mapsOf(mlir::Operation *op);

} // namespace postfuse::graph

#endif // POSTFUSE_GRAPH_OPERANDMAP_H
