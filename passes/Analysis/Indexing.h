#ifndef POSTFUSE_ANALYSIS_INDEXING_H
#define POSTFUSE_ANALYSIS_INDEXING_H

#include "Analysis/Position.h"
#include "Analysis/Shapes.h"

namespace postfuse {

/// Carries positions along the operand maps of ops (see Graph/OperandMap.h), in
/// either direction. Declines where no index map can.
class Indexing {
public:
  Indexing(ShapeAnalysis &shapes, Shape loops)
      : shapes(&shapes), nest(std::move(loops)) {}

  const LoopNest &loops() const { return nest; }
  LoopNest &loops() { return nest; }
  const Shape &shapeOf(mlir::Value tensor) const {
    return shapes->shapeOf(tensor);
  }

  /// The element of the operand of `map` for `position` in the whole. `given`
  /// is the index on an axis that is picked, and is added on one that moves.
  Legal<Position> follow(const graph::OperandMap &map, const Position &position,
                         const IndexMap &given = {}) const;

  /// The element of `operand` that its op needs for the result at `position`.
  Legal<Position> pull(mlir::OpOperand &operand,
                       const Position &position) const;
  /// Whether pull() reaches each element of `operand` exactly once.
  bool pullsEachOnce(mlir::OpOperand &operand) const;

  /// Whether each element of the result comes from its own one of `operand`.
  bool canPush(mlir::OpOperand &operand) const;
  /// The element of the result that `operand` at `position` goes to. It also
  /// takes the input of a pad, or a part of a concat that starts at `begin`,
  /// which lead to only some of the result.
  Legal<Position> push(mlir::OpOperand &operand, const Position &position,
                       const Size &begin = 0) const;

  /// `position` in `tensor`, on axes of which `axis` is its own and any others
  /// may be merged.
  Legal<Position> isolate(mlir::Value tensor, size_t axis,
                          const Position &position) const;
  /// `position` in `tensor`, with extent 1 on each of `axes`.
  Legal<Position> dropAxes(mlir::Value tensor, llvm::ArrayRef<int64_t> axes,
                           const Position &position) const;

  /// Where `position` in `tensor` lies in memory.
  Legal<IndexMap> offset(mlir::Value tensor, const Position &position) const;

private:
  Legal<IndexMap> followAxis(const graph::AxisMap &axis, const Size &extent,
                             const Position &whole,
                             const IndexMap &given) const;

  ShapeAnalysis *shapes;
  LoopNest nest;
};

} // namespace postfuse

#endif // POSTFUSE_ANALYSIS_INDEXING_H
