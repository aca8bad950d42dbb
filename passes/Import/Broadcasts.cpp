#include "Import/Broadcasts.h"

#include "Import/GraphBuilder.h"
#include "Import/IndexArithmetic.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;

namespace postfuse::importer {

/// `tensor` with the extent `whole` on `axis`, where it has that or 1.
static Value repeatIfUnit(GraphBuilder &builder, Value tensor, int64_t axis,
                          Extent whole) {
  Extents &extents = builder.extents;
  Shape shape = extents.of(tensor);
  Extent own = std::exchange(shape[axis], whole);
  // A gather clamps its index, and reads whole rows in place.
  if (axis + 1 < rankOf(tensor))
    return builder.make<graph::GatherOp>(tensor, builder.counter(shape, axis),
                                         axis);
  // Single elements are copied faster than they are gathered.
  Shape split = extents.of(tensor);
  split.insert(split.end() - 1, extents.constant(1));
  tensor = builder.reshape(tensor, split);
  split[axis] =
      extents.floorDivide(whole, extents.maximum(own, extents.constant(1)));
  return builder.reshape(builder.broadcast(tensor, split), shape);
}

Values broadcastAtRunTime(GraphBuilder &builder, Operation *op,
                          Values operands) {
  // Only here can a module assert. Elsewhere dynamic extents have to be equal.
  if (!isa<FunctionOpInterface>(op->getParentOp()) ||
      !llvm::all_equal(llvm::map_range(operands, rankOf)))
    return operands;
  Extents &extents = builder.extents;
  for (int64_t axis : llvm::seq(rankOf(operands.front()))) {
    Extent whole;
    for (Value operand : operands) {
      Extent own = extents.of(operand, axis);
      if (!isOneInteger(own) && !isa_and_present<Attribute>(whole))
        whole = whole && isa<Value>(own) ? extents.maximum(whole, own) : own;
    }
    for (Value &operand : operands) {
      Extent own = extents.of(operand, axis);
      if (isa<Attribute>(own) || extents.algebra.areEqual(own, whole))
        continue;
      Value isUnit = compareExtents(builder, arith::CmpIPredicate::eq, own,
                                    extents.constant(1));
      cf::AssertOp::create(
          builder,
          compareExtents(builder, arith::CmpIPredicate::eq,
                         selectExtent(builder, isUnit, whole, own), whole),
          (op->getName().getStringRef() +
           " needs extents that are equal or 1 on axis " + Twine(axis))
              .str());
      operand = repeatIfUnit(builder, operand, axis, whole);
    }
  }
  return operands;
}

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
