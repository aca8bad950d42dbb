#include "Fuse/Deferred.h"

#include "Analysis/BlockOrder.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace postfuse::fuse {

/// Enough for a dequantization with several views on each of its operands.
constexpr unsigned mostSharedOps = 32;

SmallVector<Operation *> DeferredOps::behind(ValueRange values) const {
  SetVector<Operation *> found;
  SmallVector<Value> pending(values);
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val().getDefiningOp();
    if (contains(op) && found.insert(op))
      llvm::append_range(pending, op->getOperands());
  }
  return inBlockOrder(found.getArrayRef());
}

unsigned DeferredOps::countRecomputed(Operation *op) const {
  unsigned count = 1;
  for (Value operand : op->getOperands())
    count += recomputed.lookup(operand.getDefiningOp());
  return count;
}

bool DeferredOps::isTooMuchToShare(Operation *op) const {
  return !op->hasOneUse() && countRecomputed(op) > mostSharedOps;
}

} // namespace postfuse::fuse
