#include "Fuse/Invariants.h"

#include "Analysis/Constants.h"
#include "Analysis/GraphOps.h"
#include "Fuse/Policy.h"
#include "Graph/ControlFlow.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace postfuse::fuse {

/// The most cheap ops in a row that are copied into a group.
constexpr int longestCopiedRun = 8;

namespace {

class InvariantMover {
public:
  explicit InvariantMover(Operation *function) {
    function->walk([&](Operation *op) {
      if (graph::isGroup(op))
        groups.push_back(op);
      else if (isGraphOp(op) && llvm::all_of(op->getOperands(), [&](Value x) {
                 return isConstant(x);
               }))
        onConstants.insert(op);
    });
  }

  bool run() {
    for (Operation *group : groups)
      for (Region &region : group->getRegions())
        hoist(region.front(), group);
    for (Operation *group : groups)
      for (Region &region : group->getRegions())
        sink(region.front());
    return !groups.empty();
  }

private:
  bool isConstant(Value value) const {
    return isGivenConstant(value) ||
           onConstants.contains(value.getDefiningOp());
  }

  void hoist(Block &block, Operation *group) const {
    auto isOutside = [&](Value value) {
      return value.getParentBlock() != &block;
    };
    for (Operation &op :
         llvm::make_early_inc_range(block.without_terminator())) {
      // What a loop carries keeps the extents that it starts with.
      if (auto dim = dyn_cast<tensor::DimOp>(op))
        if (Value initial = graph::findUpdated(dim.getSource()))
          dim.getSourceMutable().assign(initial);
      bool isWanted = !isa<scf::IfOp>(group) || onConstants.contains(&op) ||
                      op.hasTrait<OpTrait::ConstantLike>();
      if (!isWanted || op.getNumRegions() || graph::isRows(&op) ||
          !isMemoryEffectFree(&op) ||
          !llvm::all_of(op.getOperands(), isOutside))
        continue;
      op.moveBefore(group);
      if (isGraphOp(&op) && !isCheapToRedo(&op))
        remarkMade(&op, "hoist",
                   describe(&op) + " leaves " +
                       group->getName().getStringRef() +
                       ": it reads nothing that changes there");
    }
  }

  void sink(Block &block) {
    IRMapping copies;
    for (Operation &op : block)
      if (isGraphOp(&op))
        copyOperands(&op, copies, longestCopiedRun);
  }

  /// Gives `user` copies, in its own block, of the cheap ops that it reads.
  void copyOperands(Operation *user, IRMapping &copies, int depthLeft) {
    for (OpOperand &operand : user->getOpOperands()) {
      Operation *source = operand.get().getDefiningOp();
      // A transposition is better done once, unless packing takes it in.
      if (!source || source->getBlock() == user->getBlock() ||
          !isGraphOp(source) || !isCheapToRedo(source) || depthLeft == 0 ||
          (scatters(source) && !onConstants.contains(source)))
        continue;
      if (!copies.contains(operand.get())) {
        Operation *copy = OpBuilder(user).clone(*source);
        copies.map(source->getResults(), copy->getResults());
        copyOperands(copy, copies, depthLeft - 1);
      }
      operand.set(copies.lookup(operand.get()));
    }
  }

  /// Each after those that it contains.
  SmallVector<Operation *> groups;
  DenseSet<Operation *> onConstants;
};

} // namespace

bool moveInvariants(Operation *function) {
  return InvariantMover(function).run();
}

} // namespace postfuse::fuse
