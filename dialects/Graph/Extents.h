// Which extents of a graph op's operands and results are the same.

#ifndef POSTFUSE_GRAPH_EXTENTS_H
#define POSTFUSE_GRAPH_EXTENTS_H

#include "mlir/IR/Operation.h"

#include <variant>

namespace postfuse::graph {

/// One axis of a tensor.
struct Axis {
  mlir::Value tensor;
  unsigned index = 0;

  /// The extent in the tensor's type, which may be dynamic.
  int64_t staticExtent() const;
  bool operator==(const Axis &) const = default;
};

/// An axis of an operand, and the axis from which it has to take its extent.
struct Agreement {
  Axis operand;
  Axis whole;
  /// Whether the operand's extent only has to divide the other, as that of a
  /// scale or a zero point does.
  bool divides = false;
};

/// All the agreements that the graph op `op` needs. An axis that repeats, with
/// the static extent 1, is in none.
llvm::SmallVector<Agreement> agreementsOf(mlir::Operation *op);

/// Where a dynamic extent of a graph op's result comes from: an index operand,
/// an axis of an operand, or a number. Nothing, if it has to be computed.
using ExtentSource = std::variant<std::monostate, mlir::Value, Axis, int64_t>;
ExtentSource findExtentSource(Axis axis);

} // namespace postfuse::graph

#endif // POSTFUSE_GRAPH_EXTENTS_H
