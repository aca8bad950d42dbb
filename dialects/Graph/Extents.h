// How the extents of a graph op's operands and results are related. Each op
// says that through `ShapeOpInterface`.

#ifndef POSTFUSE_GRAPH_EXTENTS_H
#define POSTFUSE_GRAPH_EXTENTS_H

#include "Graph/OperandMap.h"

#include "mlir/IR/Builders.h"

#include <variant>

namespace postfuse::graph {

class IndexingOpInterface;

/// One axis of a tensor.
struct Axis {
  mlir::Value tensor;
  unsigned index = 0;

  /// The extent in the tensor's type, which may be dynamic.
  int64_t staticExtent() const;
  bool operator==(const Axis &) const = default;
};

/// An axis of an operand, and the axis from which it has to take its extent. An
/// axis that repeats, with the static extent 1, is in no agreement.
struct Agreement {
  Axis operand;
  Axis whole;
  /// Whether the operand's extent only has to divide the other, as that of a
  /// scale or a zero point does.
  bool divides = false;
};

/// The agreements that `maps` need.
llvm::SmallVector<Agreement> findAgreements(llvm::ArrayRef<OperandMap> maps);
llvm::SmallVector<Agreement> findAgreements(IndexingOpInterface op);

/// The sum of `terms`, in which symbol `i` is the extent of `axes[i]`.
struct ExtentFormula {
  llvm::SmallVector<Axis> axes;
  llvm::SmallVector<mlir::AffineExpr, 1> terms;
  /// What an op needs if its result has another extent: "its parts to fit".
  llvm::StringRef need;

  /// Computes the formula, given the extent of each of `axes`.
  mlir::Value create(mlir::OpBuilder &builder, mlir::Location location,
                     mlir::ValueRange extents) const;
};

/// An axis that has to have at least `extent` elements.
struct LeastExtent {
  Axis axis;
  int64_t extent = 0;
  /// What the op needs that for: "its window to fit in axis 2".
  std::string need;
};

/// The index operands that `op` ends with.
mlir::ValueRange findExtentOperands(mlir::Operation *op);

/// The formula for `axis` of a graph op's result, if it has one.
std::optional<ExtentFormula> findExtentFormula(Axis axis);

/// Where a dynamic extent of a graph op's result comes from: an index operand,
/// an axis of an operand, or a number. Nothing, if it has a formula.
using ExtentSource = std::variant<std::monostate, mlir::Value, Axis, int64_t>;
ExtentSource findExtentSource(Axis axis);

} // namespace postfuse::graph

#endif // POSTFUSE_GRAPH_EXTENTS_H
