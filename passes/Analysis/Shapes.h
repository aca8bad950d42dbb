#ifndef POSTFUSE_ANALYSIS_SHAPES_H
#define POSTFUSE_ANALYSIS_SHAPES_H

#include "Analysis/Assertions.h"
#include "Analysis/CallValues.h"
#include "Graph/Extents.h"
#include "Graph/Ops.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

#include <unordered_map>

namespace postfuse {

/// Where the parts of the result of an appending `quantize_weights` lie.
struct AppendedWeights {
  Layout layout;
  /// The padded extents that a compensation spans.
  Shape compensationShape;
  /// In bytes.
  Size weightsEnd;
  Size compensationBegin;
  Size end;
};

/// Whether each of the `part` elements on an axis of a parameter may describe
/// several of `whole`. If not, the two have to be equal. A dynamic extent
/// stands for groups only where the shapes show it; otherwise each load of a
/// per-channel scale would have to divide.
inline bool mayStandForGroups(const Size &part, const Size &whole) {
  return part != 0 && (part.isConstant() || whole.dividedBy(part));
}

/// The shape of each tensor in a function, in terms of symbols.
///
/// Where two extents have to agree, that becomes a requirement on the call, and
/// a symbol that it settles is replaced everywhere. So tensors that have the
/// same extent have the same Size, and their index maps can be compared.
class ShapeAnalysis {
public:
  /// Reports extents that can never agree as an error.
  static std::optional<ShapeAnalysis> run(mlir::FunctionOpInterface function);

  /// The shape of an operand or a result of a graph op, or of an argument.
  const Shape &shapeOf(mlir::Value tensor) const;
  /// Its layout, with a symbol for each stride that the call gives.
  Layout layoutOf(mlir::Value tensor) const;
  /// Places `tensor` at the start of `whole`, whose layout has no blocks.
  void placeWithin(mlir::Value tensor, mlir::Value whole);
  /// Where the part of `op` begins.
  Size offsetOf(graph::OffsetOpInterface op) { return sizeOf(op.getOffset()); }
  /// `shape` with each extent rounded up to the blocks of `layout`.
  Shape padded(const Shape &shape, const Layout &layout);
  AppendedWeights describeAppended(graph::QuantizeWeightsOp op);

  /// Where each part of `op` begins on its axis, and then where the last ends.
  Shape boundariesOf(graph::ConcatOp op);
  /// A size that is `first + i * step` in iteration `i` of a loop.
  struct Progression {
    Size first;
    Size step;
  };
  /// The iterations of an `scf.for` that is a group.
  Size countOf(mlir::Operation *loop);
  /// The first of the `rows` that such a loop takes or replaces.
  Progression firstRowOf(mlir::Operation *rows);
  /// Whether what the groups yield has the extents that it should in any case,
  /// and not only because that is required.
  bool hasSteadyExtents() const { return !assumesSteadyExtents; }
  /// The quotient, rounded down; a new symbol if need be.
  Size quotient(const Size &dividend, const Size &divisor) {
    return sizes.quotient(dividend, divisor);
  }
  Size maximum(const Size &left, const Size &right) {
    return sizes.maximum(left, right);
  }

  /// A value whose extent, or which as an index, is not known as soon as
  /// the call is made, although a graph op needs it. Null if there is
  /// none; only then are symbols() complete.
  mlir::Value findOpaqueValue() const { return opaqueValue; }
  const std::vector<Symbol> &symbols() const { return sizes.symbols(); }
  const std::vector<Requirement> &requirements() const {
    return sizes.requirements();
  }

private:
  void defineArguments(mlir::FunctionOpInterface function);
  void defineStrides(mlir::FunctionOpInterface function);
  void requireStated(mlir::FunctionOpInterface function);
  void visit(mlir::Operation *op);
  void visitGroup(mlir::Operation *op);
  void visitRows(mlir::Operation *op);
  Progression progressionOf(mlir::Value index, mlir::Operation *loop,
                            int depth);
  void inferResults(mlir::Operation *op);
  void visitIndex(mlir::Operation *op);
  Size evaluate(const graph::ExtentFormula &formula);
  Size addOpaqueSymbol(mlir::Value value);
  bool hasSize(mlir::Value integer) const;
  void defineCallValue(mlir::Value integer);
  Size sizeOf(mlir::Value index);
  Shape currentShape(mlir::Value tensor);

  void requireAsserted(const Assertion &assertion);
  void constrain(graph::ShapeOpInterface op);
  void constrain(mlir::Operation *op, const graph::OperandMap &map);
  void constrainOffset(graph::OffsetOpInterface op);
  void requireNoOverlap(mlir::Value result);

  SymbolicSizes sizes;
  /// Node-based, so that a reference to a shape stays valid.
  std::unordered_map<void *, Shape> shapes;
  llvm::DenseMap<mlir::Value, Size> indices;
  llvm::DenseMap<mlir::Value, Layout> dynamicLayouts;
  CallValues callValues;
  mlir::Value opaqueValue;
  bool assumesSteadyExtents = false;
};

} // namespace postfuse

#endif // POSTFUSE_ANALYSIS_SHAPES_H
