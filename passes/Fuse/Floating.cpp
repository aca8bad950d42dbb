#include "Fuse/Floating.h"

#include "Analysis/BlockOrder.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace postfuse::fuse {

/// Enough for a dequantization with several views on each of its operands.
constexpr unsigned mostSharedOps = 32;

SmallVector<Operation *> FloatingOps::behind(ValueRange values) const {
  SetVector<Operation *> found;
  SmallVector<Value> pending(values);
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val().getDefiningOp();
    if (contains(op) && found.insert(op))
      llvm::append_range(pending, op->getOperands());
  }
  return inBlockOrder(found.getArrayRef());
}

unsigned FloatingOps::countBorrowed(Operation *op) const {
  unsigned count = 1;
  for (Value operand : op->getOperands())
    count += borrowed.lookup(operand.getDefiningOp());
  return count;
}

bool FloatingOps::isTooMuchToShare(Operation *op) const {
  return !op->hasOneUse() && countBorrowed(op) > mostSharedOps;
}

} // namespace postfuse::fuse
