#include "Lower/Concatenation.h"

#include "Analysis/GraphOps.h"
#include "Graph/Tensors.h"

using namespace mlir;

namespace postfuse::lower {

using namespace graph;

constexpr StringLiteral remarkName = "concat-in-place";

static bool isJoinedInPlace(Operation *op) {
  return isa<ConcatOp>(op) && !isa<ChainOp>(op->getParentOp());
}

SmallVector<ConcatOp> findJoinedInPlace(FunctionOpInterface function) {
  SmallVector<ConcatOp> concats;
  function.walk([&](ConcatOp op) {
    if (isJoinedInPlace(op))
      concats.push_back(op);
  });
  return concats;
}

/// concat(x, ...) -> concat(reorder(x), ...)
static Operation *copyPart(OpOperand &part, const Twine &reason) {
  Operation *concat = part.getOwner();
  remarkDeclined(concat, remarkName,
                 "part " + Twine(part.getOperandNumber()) +
                     " of concat is copied: " + reason);
  OpBuilder builder(concat);
  auto copy = ReorderOp::create(builder, concat->getLoc(),
                                withoutLayout(part.get()), part.get());
  part.set(copy);
  return copy;
}

void copyStoredParts(ConcatOp op, DenseSet<Operation *> &once) {
  bool runsOnce = once.contains(op);
  for (OpOperand &part : op->getOpOperands()) {
    Operation *producer = part.get().getDefiningOp();
    if (becomesKernel(producer) && !isJoinedInPlace(producer) &&
        producer->getBlock() == op->getBlock() &&
        once.contains(producer) == runsOnce)
      continue;
    Operation *copy = copyPart(part, "it is in memory already");
    if (runsOnce)
      once.insert(copy);
  }
}

void shareOutputs(ArrayRef<ConcatOp> concats, MutableArrayRef<Unit> units,
                  ShapeAnalysis &shapes) {
  DenseMap<Operation *, Unit *> unitsByOp;
  for (Unit &unit : units)
    unitsByOp[unit.op] = &unit;

  for (ConcatOp op : concats) {
    Shape boundaries = shapes.boundariesOf(op);
    Unit *first = units.end();
    for (OpOperand &operand : op->getOpOperands()) {
      auto result = cast<OpResult>(operand.get());
      Unit *unit = unitsByOp.at(result.getOwner());
      if (unit->shared.empty() || unit->shared.back().op != op)
        unit->shared.push_back({op});
      unsigned number = operand.getOperandNumber();
      unit->shared.back().parts.push_back(
          {{number, boundaries[number]},
           unit->outputs[result.getResultNumber()]});
      first = std::min(first, unit);
    }
    first->shared.back().isFirst = true;
  }

  for (Unit &unit : units)
    for (size_t index = unit.results.size(); index-- > 0;) {
      Value result = unit.results[index];
      if (result.use_empty() ||
          !llvm::all_of(result.getUsers(), isJoinedInPlace))
        continue;
      unit.results.erase(unit.results.begin() + index);
      unit.outputs.erase(unit.outputs.begin() + index);
    }
}

LogicalResult copySharedParts(const Unit &unit) {
  if (isa<ReorderOp>(unit.op) && unit.op->getNumOperands() == 1 &&
      unit.op->hasOneUse())
    return failure();
  for (const SharedOutput &shared : unit.shared)
    for (const Part &part : llvm::make_first_range(shared.parts))
      copyPart(shared.op->getOpOperand(part.number), unit.obstacle);
  return success();
}

} // namespace postfuse::lower
