// A placement fits graph ops into one nest of loops. It is the first half of
// lowering a chain, and all that fusion needs to know whether one is legal.
//
// The loops are the axes of one tensor, the anchor: the result of a product,
// the input of a reduction, or any tensor of a map. From there, positions are
//
// - pushed forward through the ops that can be inverted, toward the stores, and
// - pulled backward through any op, toward the loads.
//
// A position *covers* its tensor if it visits each element exactly once, and
// the tensor can then be stored. A tensor that is needed at other positions too
// is computed again at each, which products and reductions do not allow. Their
// loops cannot be chosen to suit a pad either, so a tensor that is padded with
// zeros may be stored without being covered: it is cleared first. One that
// is padded for a window is stored likewise, and its border is filled later.

#ifndef POSTFUSE_ANALYSIS_PLACEMENT_H
#define POSTFUSE_ANALYSIS_PLACEMENT_H

#include "Analysis/Indexing.h"

#include <deque>

namespace postfuse {

/// One element of a tensor, as a function of the loops.
struct Node {
  mlir::Value value;
  Position position;
  /// The canonical form of `position.flat()`.
  IndexMap flat;
  /// Whether the position visits each element exactly once.
  bool covers = false;
  /// The number of the operand that the position was pushed from, if it was.
  std::optional<unsigned> pushedFrom;
  /// Whether it was first needed for the index of a gather.
  bool isIndex = false;
  /// The indirect loop of a gather, unless its data has no choice to offer.
  std::optional<unsigned> indirectLoop;
  /// Where it lies in memory, if it is loaded.
  std::optional<IndexMap> offset;
  /// Otherwise, a node for each operand of its op; null for an extent,
  /// and for the data of a gather if its axis is empty.
  llvm::SmallVector<Node *, 2> operands;
};

/// What a kernel writes to a tensor, and where.
struct StoredElement {
  const Node *node = nullptr;
  Position position;
  /// Whether the position leaves out elements, which are all zero bits.
  bool skipsZeros = false;
  /// If the position leaves out the padding of a pad, what that is to hold.
  mlir::Value border;
};

class Placement {
public:
  /// Looks at a placement that is otherwise legal, and may decline it.
  using Check = llvm::function_ref<Legality(const Placement &)>;

  /// Places `ops`, which are in the order of their block, trying at most
  /// `mostAttempts` nests of loops. A map starts with the axes of its last
  /// result. If there is no way, it gives the obstacle to the first.
  static Legal<Placement> find(ShapeAnalysis &shapes,
                               llvm::ArrayRef<mlir::Operation *> ops,
                               Check check, size_t mostAttempts = SIZE_MAX);

  /// Places the same ops in loops that run over `extents` and not only over the
  /// anchor's shape, with guards to tell the difference.
  Legal<Placement> extendTo(const Shape &extents, Check check) const;

  /// Places more ops in the same loops, in time that does not depend on those
  /// already there. If it declines, it has changed nothing.
  Legality add(llvm::ArrayRef<mlir::Operation *> added, Check check);

  // Nodes point to each other, so a placement can be moved but not copied.
  Placement(Placement &&) noexcept = default;
  Placement &operator=(Placement &&) noexcept = default;

  /// The product, the first reduction or the `quantize_weights`; null in a map.
  mlir::Operation *core() const { return coreOp; }
  mlir::Value anchor() const { return anchorValue; }
  const Indexing &indexing() const { return indices; }
  unsigned reducedAxes() const { return reducedLoops; }
  /// The loops' own position in the anchor, which leaves it if they are
  /// extended.
  const Position &loopPosition() const { return unguarded; }
  const Position &anchorPosition() const { return guarded; }

  llvm::ArrayRef<mlir::Operation *> ops() const {
    return members.getArrayRef();
  }
  bool contains(mlir::Operation *op) const { return members.contains(op); }
  llvm::ArrayRef<Node *> nodesOf(mlir::Value value) const;
  /// The node that covers `value`; null if none does.
  Node *coveringNode(mlir::Value value) const { return covering.lookup(value); }
  /// A node that visits each element of `value` at least once, or null. Each
  /// check has one.
  const Node *findReachingAll(mlir::Value value) const;
  /// How to store `value`, which is no result of a `quantize_weights`.
  Legal<StoredElement> findStore(mlir::Value value) const;
  Legality checkStorable(mlir::Value value) const;

private:
  /// What an add() has done so far, so that it can be undone.
  struct Progress;

  Placement(ShapeAnalysis &shapes, mlir::Operation *core, mlir::Value anchor,
            const Shape &extents, bool maySkipZeros);

  Legality admit(mlir::Operation *op) const;
  Legality spread(llvm::ArrayRef<mlir::Operation *> added, Progress &progress);
  void undo(Progress &progress);

  Legal<Node *> findOrCreate(mlir::Value value, Legal<Position> position,
                             bool covers, Progress &progress);
  Legality addOperand(Node &node, mlir::Value value, Legal<Position> position,
                      bool covers, Progress &progress);
  Legality pull(Node &node, mlir::OpOperand &operand, Progress &progress);
  Legality push(mlir::Operation *op, Progress &progress);
  Legality expand(Node &node, Progress &progress);
  Legality expandGather(Node &node, Progress &progress);
  Legality expandProduct(Node &node, Progress &progress);
  Legality expandReduction(Node &node, Progress &progress);
  Legal<Position> reducedPosition(graph::ReduceOp op) const;
  mlir::Value findBorder(mlir::Value value) const;
  std::optional<llvm::SmallVector<mlir::OpOperand *>>
  findPathThroughZeros(mlir::Value value) const;
  IndexMap flatten(const Position &position) const;

  ShapeAnalysis *shapes;
  mlir::Operation *coreOp;
  mlir::Value anchorValue;
  Indexing indices;
  unsigned reducedLoops;
  Position unguarded;
  Position guarded;
  bool maySkipZeros;

  llvm::SetVector<mlir::Operation *> members;
  std::deque<Node> nodes;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<Node *, 1>> nodesByValue;
  llvm::DenseMap<mlir::Value, Node *> covering;
};

} // namespace postfuse

#endif // POSTFUSE_ANALYSIS_PLACEMENT_H
