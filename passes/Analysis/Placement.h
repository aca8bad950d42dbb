// A placement fits graph ops into one nest of loops. It is the first half of
// lowering a chain, and all that fusion needs to know whether one is legal.
//
// The loops are the axes of one tensor, the anchor: the result of a product,
// the input of a reduction, or any tensor of a map. From there, positions are
//
// - pushed forward through the ops that can be inverted, toward the stores, and
// - pulled backward through any op, toward the loads.
//
// A position that visits each element of its tensor exactly once is the
// tensor's home, where it can be stored. A tensor that is needed at other
// positions too is computed again at each, which products and reductions do not
// allow. Their loops cannot be chosen to suit a pad either, so a tensor that is
// padded with zeros may be stored without a home: it is cleared first.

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
};

class Placement {
public:
  /// Looks at a placement that is otherwise legal, and throws Error to refuse.
  using Check = llvm::function_ref<void(const Placement &)>;

  /// Places `ops`, which are in the order of their block, trying at most
  /// `mostAttempts` nests of loops. A map starts with the axes of its last
  /// result. Throws Error with the first reason if there is no way.
  static Placement find(ShapeAnalysis &shapes,
                        llvm::ArrayRef<mlir::Operation *> ops, Check check,
                        size_t mostAttempts = SIZE_MAX);

  /// Places the same ops in loops that run over `extents` and not only over the
  /// anchor's shape, with guards to tell the difference. Throws Error.
  Placement extendTo(const Shape &extents, Check check) const;

  /// Places more ops in the same loops, in time that does not depend on those
  /// already there. If it throws Error, it has changed nothing.
  void add(llvm::ArrayRef<mlir::Operation *> added, Check check);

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
  /// Null if `value` has no home.
  Node *homeOf(mlir::Value value) const { return homes.lookup(value); }
  /// Throws Error unless `value` can be stored.
  void checkStorable(mlir::Value value) const;
  /// How to store `value`, if the loops lead to it. Throws Error if no index
  /// map can follow them there.
  std::optional<StoredElement> findStore(mlir::Value value) const;

private:
  /// What an add() has done so far, so that it can be undone.
  struct Progress;

  Placement(ShapeAnalysis &shapes, mlir::Operation *core, mlir::Value anchor,
            const Shape &extents, bool maySkipZeros);

  void admit(mlir::Operation *op) const;
  void spread(llvm::ArrayRef<mlir::Operation *> added, Progress &progress);
  void undo(Progress &progress);

  Node *findOrCreate(mlir::Value value, Position position, bool covers,
                     Progress &progress);
  void push(mlir::Operation *op, Progress &progress);
  void expand(Node &node, Progress &progress);
  Node *operandOf(const Node &node, mlir::OpOperand &operand,
                  Progress &progress);
  void expandGather(Node &node, Progress &progress);
  void expandProduct(Node &node, Progress &progress);
  void expandReduction(Node &node, Progress &progress);
  Position reducedInputPosition(graph::ReduceOp op) const;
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
  llvm::DenseMap<mlir::Value, Node *> homes;
};

} // namespace postfuse

#endif // POSTFUSE_ANALYSIS_PLACEMENT_H
