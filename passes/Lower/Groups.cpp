#include "Lower/Groups.h"

#include "Analysis/GraphOps.h"
#include "Core/Support/Error.h"
#include "Graph/ControlFlow.h"
#include "Kernel/Groups.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace postfuse::lower {

using namespace graph;

/// The uses of the same tensor as `use` that need its elements, besides `use`.
static SmallVector<Operation *> findOtherReaders(OpOperand &use) {
  SmallVector<Operation *> readers;
  for (OpOperand &other : use.get().getUses())
    if (&other != &use && !isa<tensor::DimOp>(other.getOwner()))
      readers.push_back(other.getOwner());
  return readers;
}

namespace {

class BufferSeparator {
public:
  explicit BufferSeparator(function_ref<bool(Value)> isWritten)
      : isWritten(isWritten) {}

  SmallVector<ReorderOp> run(Operation *function) && {
    SmallVector<Operation *> groups;
    SmallVector<tensor::InsertSliceOp> insertions;
    function->walk([&](Operation *op) {
      if (isGroup(op))
        groups.push_back(op);
      else if (isa<tensor::InsertSliceOp>(op) && isRows(op))
        insertions.emplace_back(op);
    });
    for (tensor::InsertSliceOp op : insertions)
      separateRows(op);
    for (Operation *group : groups)
      if (std::optional<Loop> loop = Loop::match(group))
        for (OpOperand &initial : loop->initial)
          separateInitial(initial);
    for (Operation *group : groups)
      separateYielded(group);
    return std::move(copies);
  }

private:
  /// Makes `use` take a copy, which goes at the insertion point of `builder`.
  void copy(OpOperand &use, OpBuilder builder, const Twine &reason) {
    Value tensor = use.get();
    Operation *user = use.getOwner();
    remarkDeclined(user, "share-buffer",
                   "operand " + Twine(use.getOperandNumber()) + " of " +
                       user->getName().getStringRef() +
                       " is copied: " + reason);
    use.set(copies.emplace_back(
        ReorderOp::create(builder, user->getLoc(), tensor.getType(), tensor)));
  }

  /// A builder at the first place in `block` where `tensor` is defined.
  static OpBuilder after(Value tensor, Block *block) {
    OpBuilder builder = OpBuilder::atBlockBegin(block);
    if (tensor.getParentBlock() == block)
      builder.setInsertionPointAfterValue(tensor);
    return builder;
  }

  /// Whether `tensor` gets a buffer in `block` that nothing has asked for yet.
  bool claim(Value tensor, Block *block) {
    return tensor.getParentBlock() == block && isWritten(tensor) &&
           claimed.insert(tensor).second;
  }

  /// The kernel that computes the rows stores them in their place, unless the
  /// old ones are still read. Then a copy replaces them last of all.
  void separateRows(tensor::InsertSliceOp op) {
    Block *body = op->getBlock();
    OpOperand &rows = op.getSourceMutable();
    auto carried = dyn_cast<BlockArgument>(op.getDest());
    if (!carried || carried.getOwner() != body)
      fail("expected a loop to replace rows of a tensor that it carries");
    if (findOtherReaders(op.getDestMutable()).empty()) {
      if (!becomesKernel(rows.get().getDefiningOp()) ||
          !claim(rows.get(), body))
        copy(rows, OpBuilder(op),
             "no kernel of the loop computes just these rows");
      return;
    }
    OpOperand &yielded =
        *cast<scf::ForOp>(op->getParentOp()).getTiedLoopYieldedValue(carried);
    if (yielded.get() != op.getResult() || !findOtherReaders(yielded).empty())
      fail(
          "expected a loop to read a tensor either before or after it replaces "
          "rows, got both");
    // Rows that are only a view would change with the tensor that they lie in.
    if (isRows(rows.get().getDefiningOp()))
      copy(rows, after(rows.get(), body), "they are moved within a loop");
    op->moveBefore(body->getTerminator());
    copy(rows, OpBuilder(op), "the loop reads the rows that these replace");
  }

  /// A loop overwrites the tensor that it starts with.
  void separateInitial(OpOperand &initial) {
    Operation *loop = initial.getOwner();
    Block *block = loop->getBlock();
    Value tensor = initial.get();
    auto isOver = [&](Operation *reader) {
      Operation *outer = block->findAncestorOpInBlock(*reader);
      return outer->isBeforeInBlock(loop) && !servesGroup(outer);
    };
    if (tensor.getParentBlock() != block ||
        !(findUpdated(tensor) || isWritten(tensor)))
      copy(initial, OpBuilder(loop), "it is not computed anew for the loop");
    else if (!llvm::all_of(findOtherReaders(initial), isOver))
      copy(initial, OpBuilder(loop),
           "it is still needed once the loop has begun");
  }

  /// Each yielded tensor needs a buffer of its own, unless it has stayed in the
  /// one that the loop carries it in.
  void separateYielded(Operation *group) {
    std::optional<Loop> loop = Loop::match(group);
    for (Region &region :
         group->getRegions().drop_front(isa<scf::WhileOp>(group))) {
      Block *block = &region.front();
      for (OpOperand &yielded : block->getTerminator()->getOpOperands()) {
        Value first = findFirstVersion(yielded.get());
        if (!(loop && first == loop->carried[yielded.getOperandNumber()]) &&
            !claim(first, block))
          copy(yielded, after(yielded.get(), block),
               "no kernel computes it for just this purpose");
      }
    }
  }

  function_ref<bool(Value)> isWritten;
  DenseSet<Value> claimed;
  SmallVector<ReorderOp> copies;
};

} // namespace

SmallVector<ReorderOp> separateBuffers(Operation *function,
                                       function_ref<bool(Value)> isWritten) {
  return BufferSeparator(isWritten).run(function);
}

void recordGroupSizes(Operation *function, ShapeAnalysis &shapes) {
  function->walk([&](Operation *op) {
    if (isa<scf::ForOp>(op) && isGroup(op)) {
      kernel::setCount(op, shapes.countOf(op));
    } else if (isa<tensor::ExtractOp>(op) && servesGroup(op)) {
      // A condition that only wraps a scalar has no buffer of its own.
      if (auto wrapper =
              op->getOperand(0).getDefiningOp<tensor::FromElementsOp>())
        op->replaceAllUsesWith(wrapper.getElements());
    } else if (isRows(op)) {
      Value rows =
          isa<tensor::InsertSliceOp>(op) ? op->getOperand(0) : op->getResult(0);
      auto [first, step] = shapes.firstRowOf(op);
      kernel::setRows(op, {first, step, shapes.shapeOf(rows).front()});
    }
  });
}

} // namespace postfuse::lower
