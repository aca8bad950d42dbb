#include "Lower/Concatenation.h"

#include "Analysis/GraphOps.h"
#include "Graph/Tensors.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace postfuse::lower {

using namespace graph;

bool isJoinedInPlace(Operation *op) {
  return isa<ConcatOp, UpdateOp>(op) && !isa<ChainOp>(op->getParentOp());
}

SmallVector<Operation *> findJoinedInPlace(FunctionOpInterface function) {
  SmallVector<Operation *> joins;
  function.walk([&](Operation *op) {
    if (isJoinedInPlace(op))
      joins.push_back(op);
  });
  return joins;
}

static MutableArrayRef<OpOperand> partsOf(Operation *join) {
  return isa<UpdateOp>(join) ? join->getOpOperands().take_front()
                             : join->getOpOperands();
}

/// concat(x, ...) -> concat(reorder(x), ...)
static Operation *copyPart(OpOperand &part, const Twine &reason) {
  Operation *join = part.getOwner();
  remarkDeclined(join, describe(join) + "-in-place",
                 "part " + Twine(part.getOperandNumber()) + " of " +
                     describe(join) + " is copied: " + reason);
  OpBuilder builder(join);
  auto copy = ReorderOp::create(builder, join->getLoc(),
                                withoutLayout(part.get()), part.get());
  part.set(copy);
  return copy;
}

/// update(part, x) -> update(part, reorder(x)), unless a kernel writes `x` for
/// this update alone. The part is stored after the whole.
static void claimWhole(UpdateOp op, const DenseSet<Operation *> &once) {
  Value whole = op.getWhole();
  Operation *writer = whole.getDefiningOp();
  Operation *partWriter = op.getPart().getDefiningOp();
  bool isInBlock = writer && writer->getBlock() == op->getBlock();
  bool isReady = !isInBlock || writer->isBeforeInBlock(partWriter);
  if (!isInBlock || !becomesKernel(writer) || once.contains(writer) ||
      !whole.hasOneUse() || whole.getType() != op.getType()) {
    // After its copy, nothing may read an argument that is to be the result.
    isReady &= llvm::all_of(whole.getUsers(), [&](Operation *user) {
      return user == op || isa<tensor::DimOp>(user);
    });
    OpBuilder builder(isReady ? partWriter : op.getOperation());
    op.getWholeMutable().set(
        ReorderOp::create(builder, op.getLoc(), op.getType(), whole));
  }
  if (!isReady)
    copyPart(op.getPartMutable(), "it is computed before the whole is written");
}

void copyStoredParts(Operation *op, DenseSet<Operation *> &once) {
  bool runsOnce = once.contains(op);
  for (OpOperand &part : partsOf(op)) {
    Operation *producer = part.get().getDefiningOp();
    if (becomesKernel(producer) && !isJoinedInPlace(producer) &&
        producer->getBlock() == op->getBlock() &&
        once.contains(producer) == runsOnce)
      continue;
    Operation *copy = copyPart(part, "it is in memory already");
    if (runsOnce)
      once.insert(copy);
  }
  if (auto update = dyn_cast<UpdateOp>(op))
    claimWhole(update, once);
}

/// Whether the readers of `op` can take it from the start of `longer`: they are
/// kernels, and are done before the other parts are stored.
static bool startsWith(ConcatOp longer, ConcatOp op) {
  const size_t count = op.getInputs().size();
  auto tag = dyn_cast_if_present<TagAttr>(op.getType().getEncoding());
  if (!tag || tag != longer.getType().getEncoding() ||
      !layoutOf(op.getType()).blocks.empty() ||
      bitWidth(elementTypeOf(op)) < 8 || op.getAxis() != longer.getAxis() ||
      op->getBlock() != longer->getBlock() ||
      count >= longer.getInputs().size() ||
      !llvm::equal(op.getInputs(), longer.getInputs().take_front(count)))
    return false;
  Operation *next = longer;
  for (Value part : longer.getInputs().drop_front(count))
    if (part.getDefiningOp()->isBeforeInBlock(next))
      next = part.getDefiningOp();
  return op->isBeforeInBlock(next) &&
         llvm::all_of(op->getUsers(), [&](Operation *user) {
           if (isa<ChainOp>(user->getParentOp()))
             user = user->getParentOp();
           return becomesKernel(user) && !isJoinedInPlace(user) &&
                  !isa<AxisOpInterface>(user) &&
                  user->getBlock() == next->getBlock() &&
                  user->isBeforeInBlock(next);
         });
}

/// For each concat of `joins` that lies at the start of another, that one.
static llvm::MapVector<Operation *, ConcatOp>
findPrefixes(ArrayRef<Operation *> joins) {
  llvm::MapVector<Operation *, ConcatOp> prefixes;
  // By its first part, the last concat.
  DenseMap<Value, ConcatOp> longest;
  for (Operation *join : llvm::reverse(joins))
    if (auto op = dyn_cast<ConcatOp>(join))
      if (ConcatOp last =
              longest.try_emplace(op->getOperand(0), op).first->second;
          startsWith(last, op))
        prefixes[op] = last;
  return prefixes;
}

void shareOutputs(ArrayRef<Operation *> joins, MutableArrayRef<Unit> units,
                  ShapeAnalysis &shapes) {
  DenseMap<Operation *, Unit *> unitsByOp;
  for (Unit &unit : units)
    unitsByOp[unit.op] = &unit;

  const auto prefixes = findPrefixes(joins);
  for (Operation *op : joins) {
    if (prefixes.contains(op))
      continue;
    auto update = dyn_cast<UpdateOp>(op);
    Shape begins = update ? Shape{shapes.offsetOf(update)}
                          : shapes.boundariesOf(cast<ConcatOp>(op));
    Unit *first = units.end();
    for (OpOperand &operand : partsOf(op)) {
      auto result = cast<OpResult>(operand.get());
      Unit *unit = unitsByOp.at(result.getOwner());
      if (unit->shared.empty() || unit->shared.back().op != op)
        unit->shared.push_back({op});
      unsigned number = operand.getOperandNumber();
      unit->shared.back().parts.push_back(
          {{number, begins[number]}, unit->outputs[result.getResultNumber()]});
      first = std::min(first, unit);
    }
    first->shared.back().isFirst = !update;
  }

  for (auto [op, longer] : prefixes) {
    shapes.placeWithin(op->getResult(0), longer);
    Unit *last = units.begin();
    for (Value part : op->getOperands())
      last = std::max(last, unitsByOp.at(part.getDefiningOp()));
    llvm::find_if(last->shared, [&](const SharedOutput &shared) {
      return shared.op == longer;
    })->prefixes.push_back(op);
  }

  auto isPart = [](OpOperand &use) {
    return isJoinedInPlace(use.getOwner()) &&
           use.getOperandNumber() < partsOf(use.getOwner()).size();
  };
  for (Unit &unit : units)
    for (size_t index = unit.results.size(); index-- > 0;) {
      Value result = unit.results[index];
      if (result.use_empty() || !llvm::all_of(result.getUses(), isPart))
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
