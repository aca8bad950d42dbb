// Slices that move with the index of a loop. Whole rows are a view of their
// tensor's memory, so each such slice is split into rows and a part of those.

#include "Graph/ControlFlow.h"
#include "Import/ControlFlow.h"
#include "Import/Indexing.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace postfuse::importer {

/// Whether `offset` is `a * index + b`, where `a` and `b` follow from extents.
static bool movesEvenly(Value offset, Value index, int depthLeft = 8) {
  if (offset == index)
    return true;
  Operation *op = offset.getDefiningOp();
  if (depthLeft == 0 ||
      !isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op))
    return false;
  auto moving = llvm::filter_to_vector(op->getOperands(), [](Value operand) {
    return !followsFromExtents(operand);
  });
  return moving.size() == 1 && movesEvenly(moving[0], index, depthLeft - 1);
}

namespace {

class RowIsolator {
public:
  explicit RowIsolator(scf::ForOp loop) : loop(loop), builder(loop.getLoc()) {}

  void isolate(tensor::ExtractSliceOp op);
  void isolate(tensor::InsertSliceOp op);

private:
  std::optional<int64_t> findMovingAxis(OffsetSizeAndStrideOpInterface op,
                                        Value whole) const;
  Value moveToFront(Value tensor, int64_t axis);
  Value moveFromFront(Value tensor, int64_t axis);
  Value carryTransposed(BlockArgument carried, int64_t axis);
  Window rowsOf(Value whole, const Window &window, int64_t axis);
  Value takeRows(Value whole, const Window &rows);
  bool fillsRows(const Window &window, int64_t axis, Value initial);

  scf::ForOp loop;
  GraphBuilder builder;
};

} // namespace

static Window windowOf(OffsetSizeAndStrideOpInterface op) {
  return {op.getMixedOffsets(), op.getMixedStrides(), op.getMixedSizes()};
}

/// The first axis on which `op` takes a dense range that moves with the loop.
std::optional<int64_t>
RowIsolator::findMovingAxis(OffsetSizeAndStrideOpInterface op,
                            Value whole) const {
  std::optional<ElementType> element = graph::findElementType(whole.getType());
  if (!element || bitWidth(*element) < 8 || tensorTypeOf(whole).getEncoding())
    return std::nullopt;
  Window window = windowOf(op);
  for (auto [axis, offset, step, size] :
       llvm::enumerate(window.offsets, window.steps, window.sizes))
    if (isa<Value>(offset) && isOneInteger(step) &&
        movesEvenly(cast<Value>(offset), scf::ForOp(loop).getInductionVar()) &&
        (!isa<Value>(size) || followsFromExtents(cast<Value>(size))))
      return axis;
  return std::nullopt;
}

Value RowIsolator::moveToFront(Value tensor, int64_t axis) {
  Integers order = llvm::to_vector(llvm::seq(rankOf(tensor)));
  std::rotate(order.begin(), &order[axis], &order[axis] + 1);
  return builder.transpose(tensor, order);
}

Value RowIsolator::moveFromFront(Value tensor, int64_t axis) {
  Integers order = llvm::to_vector(llvm::seq(rankOf(tensor)));
  std::rotate(order.begin(), order.begin() + 1, &order[axis] + 1);
  return builder.transpose(tensor, order);
}

/// The rows of `whole` that hold `window`, whose `axis` is their first.
Window RowIsolator::rowsOf(Value whole, const Window &window, int64_t axis) {
  Window rows = Window::covering(builder, builder.extents.of(whole));
  rows.offsets[0] = window.offsets[axis];
  rows.sizes[0] = window.sizes[axis];
  // The type of the rows has the extents that the type of the whole has.
  for (int64_t other : llvm::seq<int64_t>(1, rankOf(whole)))
    if (tensorTypeOf(whole).isDynamicDim(other))
      rows.sizes[other] = builder.extents.materialize(rows.sizes[other]);
  return rows;
}

Value RowIsolator::takeRows(Value whole, const Window &rows) {
  auto op = tensor::ExtractSliceOp::create(builder, whole, rows.offsets,
                                           rows.sizes, rows.steps);
  op->setDiscardableAttr(graph::groupAttrName, builder.getUnitAttr());
  return op;
}

/// x[a, i] -> transpose(transpose(x)[i, :])[a, 0]
void RowIsolator::isolate(tensor::ExtractSliceOp op) {
  Value whole = op.getSource();
  std::optional<int64_t> axis = findMovingAxis(op, whole);
  // Each iteration would transpose all of a tensor that it computes.
  if (!axis || (*axis != 0 && !loop.isDefinedOutsideOfLoop(whole)))
    return;
  builder.setLoc(op.getLoc());
  builder.setInsertionPoint(loop);
  whole = moveToFront(whole, *axis);
  builder.setInsertionPoint(op);
  Window window = windowOf(op);
  Value rows =
      moveFromFront(takeRows(whole, rowsOf(whole, window, *axis)), *axis);
  window.offsets[*axis] = builder.extents.constant(0);
  op.replaceAllUsesWith(builder.make<tensor::ExtractSliceOp>(
      op.getType(), rows, window.offsets, window.sizes, window.steps));
}

/// Makes the loop hold `carried` with `axis` in front, and gives that argument.
/// What it yields in its place is the caller's to set.
Value RowIsolator::carryTransposed(BlockArgument carried, int64_t axis) {
  if (axis == 0)
    return carried;
  OpOperand *initial = loop.getTiedLoopInit(carried);
  builder.setInsertionPoint(loop);
  initial->set(moveToFront(initial->get(), axis));
  for (Value value : {Value(carried), Value(loop.getTiedLoopResult(carried))}) {
    value.setType(initial->get().getType());
    builder.setInsertionPointAfterValue(value);
    Value restored = moveFromFront(value, axis);
    value.replaceAllUsesExcept(restored, restored.getDefiningOp());
  }
  return carried;
}

/// Whether `window` is known to cover all of `initial` on the axes but `axis`.
bool RowIsolator::fillsRows(const Window &window, int64_t axis, Value initial) {
  return llvm::all_of(llvm::seq(rankOf(initial)), [&](int64_t other) {
    Extent size = window.sizes[other];
    Extent extent = builder.extents.of(initial, other);
    for (Extent *side : {&size, &extent})
      if (auto value = dyn_cast<Value>(*side))
        *side = builder.extents.ofDim(value.getDefiningOp()).value_or(*side);
    return other == axis || (isZeroInteger(window.offsets[other]) &&
                             isOneInteger(window.steps[other]) &&
                             isEqualConstantIntOrValue(size, extent));
  });
}

/// y[a, i] = x -> rows = y[:, i]; rows[a, 0] = x; y[:, i] = rows
void RowIsolator::isolate(tensor::InsertSliceOp op) {
  auto carried = dyn_cast<BlockArgument>(op.getDest());
  std::optional<int64_t> axis = findMovingAxis(op, op.getDest());
  if (!axis || !carried || carried.getOwner() != loop.getBody())
    return;
  OpOperand *yielded = loop.getTiedLoopYieldedValue(carried);
  auto isReadElsewhere = [&](Value tensor) {
    return llvm::count_if(tensor.getUsers(), [](Operation *user) {
             return !isa<tensor::DimOp>(user);
           }) > 1;
  };
  Window window = windowOf(op);
  bool isWhole = fillsRows(window, *axis, loop.getTiedLoopInit(carried)->get());
  // The tensor is updated in place, so only one of its versions can be read.
  if (yielded->get() != op.getResult() ||
      ((isReadElsewhere(carried) || !isWhole) && isReadElsewhere(op)))
    return;

  builder.setLoc(op.getLoc());
  Value whole = carryTransposed(carried, *axis);
  builder.setInsertionPoint(op);
  Window rows = rowsOf(whole, window, *axis);
  Value part = op.getSource();
  if (isWhole) {
    part = moveToFront(builder.reshape(part, window.sizes), *axis);
  } else {
    window.offsets[*axis] = builder.extents.constant(0);
    part = moveToFront(builder.make<tensor::InsertSliceOp>(
                           part, moveFromFront(takeRows(whole, rows), *axis),
                           window.offsets, window.sizes, window.steps),
                       *axis);
  }
  part = builder.conform(part, tensor::ExtractSliceOp::inferResultType(
                                   tensorTypeOf(whole), rows.sizes));
  auto insert = tensor::InsertSliceOp::create(
      builder, part, whole, rows.offsets, rows.sizes, rows.steps);
  insert->setDiscardableAttr(graph::groupAttrName, builder.getUnitAttr());
  op.replaceAllUsesWith(moveFromFront(insert, *axis));
  yielded->set(insert);
}

/// y[i] = scalar -> y[i : i + 1] = from_elements(scalar)
static void insertAsSlice(tensor::InsertOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Shape ones(op.getIndices().size(), builder.getIndexAttr(1));
  Value part = tensor::FromElementsOp::create(
      builder, RankedTensorType::get({}, op.getScalar().getType()),
      op.getScalar());
  op.replaceAllUsesWith(tensor::InsertSliceOp::create(
                            builder, part, op.getDest(),
                            getAsOpFoldResult(op.getIndices()), ones, ones)
                            .getResult());
  op.erase();
}

void isolateRows(scf::ForOp loop) {
  Block &body = *loop.getBody();
  llvm::for_each(llvm::to_vector(body.getOps<tensor::InsertOp>()),
                 insertAsSlice);
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(body))) {
    if (auto extract = dyn_cast<tensor::ExtractSliceOp>(op))
      RowIsolator(loop).isolate(extract);
    else if (auto insert = dyn_cast<tensor::InsertSliceOp>(op))
      RowIsolator(loop).isolate(insert);
    else
      continue;
    if (op->use_empty())
      op->erase();
  }
}

} // namespace postfuse::importer
