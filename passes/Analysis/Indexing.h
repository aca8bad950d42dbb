#ifndef POSTFUSE_ANALYSIS_INDEXING_H
#define POSTFUSE_ANALYSIS_INDEXING_H

#include "Analysis/Position.h"
#include "Analysis/Shapes.h"

namespace postfuse {

/// Carries positions across views and elementwise ops, in either direction.
/// Throws Error where no index map can.
class Indexing {
public:
  Indexing(ShapeAnalysis &shapes, Shape loops)
      : shapes(&shapes), nest(std::move(loops)) {}

  const LoopNest &loops() const { return nest; }
  LoopNest &loops() { return nest; }
  const Shape &shapeOf(mlir::Value tensor) const {
    return shapes->shapeOf(tensor);
  }

  /// The element of `operand` that its op needs for the result at `position`.
  Position pull(mlir::OpOperand &operand, const Position &position) const;
  /// The element of the data that `op` needs there, if it picks `index`.
  Position pullData(graph::GatherOp op, const Position &position,
                    const IndexMap &index) const;

  /// Where part `number` of `op`, at `position`, lies in the result, given the
  /// coordinate at which it begins.
  Position pushPart(graph::ConcatOp op, unsigned number, const Size &begin,
                    const Position &position) const;

  /// `position` in `tensor`, on axes of which `axis` is its own and any others
  /// may be merged.
  Position isolate(mlir::Value tensor, size_t axis,
                   const Position &position) const;

  /// Whether pull() reaches each element of `operand` exactly once.
  bool pullsEachOnce(mlir::OpOperand &operand) const;

  /// Whether each element of the result comes from its own one of `operand`.
  bool canPush(mlir::OpOperand &operand) const;
  /// The element of the result that `operand` at `position` goes to. It also
  /// takes the input of a pad, which leads to only some of the result.
  Position push(mlir::OpOperand &operand, const Position &position) const;

  /// The element of `part`, which broadcasts to `whole` or is a parameter of
  /// it, that belongs to `position` in `whole`.
  Position align(mlir::Value part, mlir::Value whole,
                 const Position &position) const;
  /// `position` in `tensor`, with extent 1 on each of `axes`.
  Position dropAxes(mlir::Value tensor, llvm::ArrayRef<int64_t> axes,
                    const Position &position) const;

  /// Where `position` in `tensor` lies in memory.
  IndexMap offset(mlir::Value tensor, const Position &position) const;

private:
  Position permute(mlir::Value from, llvm::ArrayRef<int64_t> destinations,
                   const Position &position) const;
  Position shuffle(graph::ShuffleOp op, bool inverse,
                   const Position &position) const;
  /// Moves each coordinate `c` to `c * steps + offsets`, in `to`.
  Position translate(mlir::Value from, mlir::Value to, const Shape &offsets,
                     llvm::ArrayRef<int64_t> steps, bool mayLeave,
                     const Position &position) const;

  ShapeAnalysis *shapes;
  LoopNest nest;
};

} // namespace postfuse

#endif // POSTFUSE_ANALYSIS_INDEXING_H
