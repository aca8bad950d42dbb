#include "Import/Broadcasts.h"

#include "Import/GraphBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace postfuse::importer {

/// Whether `copy` is broadcast(slice(tensor)), and equals `tensor` where `unit`
/// is 1.
static bool isIdle(Extents &extents, Value copy, Value tensor, Extent unit) {
  auto broadcast = copy.getDefiningOp<graph::BroadcastOp>();
  auto slice = broadcast ? broadcast.getInput().getDefiningOp<graph::SliceOp>()
                         : nullptr;
  if (!slice || slice.getInput() != tensor)
    return false;
  // A slice that keeps the number of elements can only reverse them.
  return llvm::all_of(llvm::seq(rankOf(tensor)), [&](int64_t axis) {
    Extent whole = extents.of(tensor, axis);
    Extent part = extents.of(slice, axis);
    return slice.getSteps()[axis] == 1 &&
           isEqualConstantIntOrValue(extents.of(copy, axis), whole) &&
           (isEqualConstantIntOrValue(part, whole) ||
            (isOneInteger(part) && isEqualConstantIntOrValue(whole, unit)));
  });
}

// if (n == 1) broadcast(x[0], n) else x -> x
void bypassIdleBroadcasts(Extents &extents, Operation *terminator) {
  auto op = dyn_cast<scf::IfOp>(terminator->getParentOp());
  if (!op || op.getNumResults() == 0 || terminator != op.elseYield())
    return;
  auto compare = op.getCondition().getDefiningOp<arith::CmpIOp>();
  if (!compare || compare.getPredicate() != arith::CmpIPredicate::eq ||
      !isOneInteger(compare.getRhs()))
    return;
  for (auto [result, copy, tensor] :
       llvm::zip_equal(op.getResults(), op.thenYield().getOperands(),
                       terminator->getOperands()))
    if (isIdle(extents, copy, tensor, compare.getLhs()))
      result.replaceAllUsesWith(tensor);
}

} // namespace postfuse::importer
