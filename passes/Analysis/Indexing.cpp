#include "Analysis/Indexing.h"

#include "Graph/Tensors.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace postfuse {

using namespace graph;

Position Indexing::align(Value part, Value whole,
                         const Position &position) const {
  const Shape &shape = shapeOf(whole);
  Shape parts = shapeOf(part);
  parts.insert(parts.begin(), shape.size() - parts.size(), 1);
  if (parts == shape)
    return position;

  auto isKept = [&](size_t axis) { return parts[axis] == shape[axis]; };
  auto isDropped = [&](size_t axis) {
    return parts[axis] == 1 && !isKept(axis);
  };
  Position result = nest.regroup(position, shape, [&](size_t axis) {
    return (isKept(axis) && isKept(axis + 1)) ||
           (isDropped(axis) && isDropped(axis + 1));
  });
  for (auto [axis, extent, coordinate] :
       llvm::enumerate(result.shape, result.coordinates)) {
    if (isKept(axis))
      continue;
    Size group = mayStandForGroups(parts[axis], shape[axis])
                     ? shapes->quotient(shape[axis], parts[axis])
                     : 1;
    coordinate =
        isDropped(axis) ? IndexMap() : nest.divide(coordinate, group).quotient;
    extent = parts[axis];
  }
  return result;
}

Position Indexing::dropAxes(Value tensor, ArrayRef<int64_t> axes,
                            const Position &position) const {
  auto isDropped = [&](int64_t axis) { return llvm::is_contained(axes, axis); };
  Position runs = nest.regroup(position, shapeOf(tensor), [&](size_t axis) {
    return isDropped(axis) == isDropped(axis + 1);
  });
  for (int64_t axis : axes) {
    runs.shape[axis] = 1;
    runs.coordinates[axis] = {};
  }
  return Position::of(runs.shape, runs.coordinates);
}

Position Indexing::permute(Value from, ArrayRef<int64_t> destinations,
                           const Position &position) const {
  Position runs = nest.regroup(position, shapeOf(from), [&](size_t axis) {
    return destinations[axis + 1] == destinations[axis] + 1;
  });
  Position result = runs;
  for (auto [axis, destination] : llvm::enumerate(destinations)) {
    result.shape[destination] = runs.shape[axis];
    result.coordinates[destination] = runs.coordinates[axis];
  }
  return result;
}

Position Indexing::isolate(Value tensor, size_t axis,
                           const Position &position) const {
  return nest.regroup(position, shapeOf(tensor), [&](size_t other) {
    return other != axis && other + 1 != axis;
  });
}

Position Indexing::shuffle(ShuffleOp op, bool inverse,
                           const Position &position) const {
  size_t axis = op.getAxis();
  Position result = isolate(op, axis, position);
  Size rows = op.getGroups();
  Size columns = shapes->quotient(result.shape[axis], rows);
  if (inverse)
    std::swap(rows, columns);
  auto [column, row] = nest.divide(result.coordinates[axis], rows);
  result.coordinates[axis] = row * columns + column;
  return result;
}

Position Indexing::translate(Value from, Value to, const Shape &offsets,
                             ArrayRef<int64_t> steps, bool mayLeave,
                             const Position &position) const {
  const Shape &shape = shapeOf(to);
  auto stays = [&](size_t axis) {
    return offsets[axis] == 0 && steps[axis] == 1 &&
           shapeOf(from)[axis] == shape[axis];
  };
  Position result = nest.regroup(position, shapeOf(from), [&](size_t axis) {
    return stays(axis) && stays(axis + 1);
  });
  for (auto [axis, extent, coordinate] :
       llvm::enumerate(result.shape, result.coordinates)) {
    if (stays(axis))
      continue;
    extent = shape[axis];
    coordinate = coordinate * steps[axis] + offsets[axis];
    if (!mayLeave)
      continue;
    coordinate = nest.confine(coordinate, extent);
    result.bounds = result.bounds + coordinate * 0;
  }
  return result;
}

static Shape toSizes(ArrayRef<int64_t> numbers, int64_t factor = 1) {
  Shape sizes;
  for (int64_t number : numbers)
    sizes.push_back(Size(number) * factor);
  return sizes;
}

/// A move by `distance` along the axis of `op`.
static Shape along(ConcatOp op, const Size &distance) {
  Shape offsets(tensorTypeOf(op).getRank());
  offsets[op.getAxis()] = distance;
  return offsets;
}

static SmallVector<int64_t> unitSteps(Value tensor) {
  return SmallVector<int64_t>(tensorTypeOf(tensor).getRank(), 1);
}

/// The tensor to which the operands of the elementwise `op` broadcast.
static Value wholeOf(Operation *op) {
  return isa<QuantizeWeightsOp>(op) ? op->getOperand(0) : op->getResult(0);
}

Position Indexing::pull(OpOperand &operand, const Position &position) const {
  Operation *op = operand.getOwner();
  Value input = operand.get();
  if (isa<ReshapeOp>(op))
    return position;
  if (auto transpose = dyn_cast<TransposeOp>(op))
    return permute(transpose, transpose.getPermutation(), position);
  if (auto shuffleOp = dyn_cast<ShuffleOp>(op))
    return shuffle(shuffleOp, shuffleOp.getInverse(), position);
  if (auto slice = dyn_cast<SliceOp>(op))
    return translate(slice, input, toSizes(slice.getOffsets()),
                     slice.getSteps(),
                     /*mayLeave=*/false, position);
  if (auto pad = dyn_cast<PadOp>(op); pad && &operand == &pad.getInputMutable())
    return translate(pad, input, toSizes(pad.getLow(), -1), unitSteps(pad),
                     /*mayLeave=*/true, position);
  if (auto concat = dyn_cast<ConcatOp>(op)) {
    Size begin = shapes->boundariesOf(concat)[operand.getOperandNumber()];
    return translate(concat, input, along(concat, 0 - begin), unitSteps(concat),
                     /*mayLeave=*/true, position);
  }
  return align(input, wholeOf(op), position);
}

Position Indexing::pullData(GatherOp op, const Position &position,
                            const IndexMap &index) const {
  const Shape &data = shapeOf(op.getData());
  const Shape &shape = shapeOf(op);
  size_t picked = op.getAxis();
  auto isKept = [&](size_t axis) {
    return axis != picked && data[axis] == shape[axis];
  };
  auto isDropped = [&](size_t axis) {
    return axis == picked || (data[axis] == 1 && !isKept(axis));
  };
  Position result = nest.regroup(position, shape, [&](size_t axis) {
    return (isKept(axis) && isKept(axis + 1)) ||
           (isDropped(axis) && isDropped(axis + 1));
  });
  // An axis that is neither has two extents that only the call shows to agree.
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!isKept(axis))
      result.shape[axis] = data[axis];
    if (isDropped(axis))
      result.coordinates[axis] = axis == picked ? index : IndexMap();
  }
  return result;
}

Position Indexing::pushPart(ConcatOp op, unsigned number, const Size &begin,
                            const Position &position) const {
  return translate(op.getInputs()[number], op, along(op, begin), unitSteps(op),
                   /*mayLeave=*/false, position);
}

bool Indexing::pullsEachOnce(OpOperand &operand) const {
  Operation *op = operand.getOwner();
  if (isa<PadOp, ReshapeOp>(op))
    return operand.getOperandNumber() == 0;
  if (isa<GatherOp>(op) && operand.getOperandNumber() == 0)
    return false;
  auto isLong = [](const Size &extent) { return extent != 1; };
  return isa<ConcatOp, TransposeOp>(op) ||
         llvm::equal(llvm::make_filter_range(shapeOf(operand.get()), isLong),
                     llvm::make_filter_range(shapeOf(wholeOf(op)), isLong));
}

bool Indexing::canPush(OpOperand &operand) const {
  Operation *op = operand.getOwner();
  if (auto slice = dyn_cast<SliceOp>(op))
    return llvm::all_of(slice.getSteps(),
                        [](int64_t step) { return std::abs(step) == 1; });
  return !isa<ConcatOp, PadOp>(op) && pullsEachOnce(operand);
}

Position Indexing::push(OpOperand &operand, const Position &position) const {
  Operation *op = operand.getOwner();
  Value input = operand.get();
  if (auto transpose = dyn_cast<TransposeOp>(op))
    return permute(input, invertPermutationVector(transpose.getPermutation()),
                   position);
  if (auto shuffleOp = dyn_cast<ShuffleOp>(op))
    return shuffle(shuffleOp, !shuffleOp.getInverse(), position);
  if (auto slice = dyn_cast<SliceOp>(op)) {
    Shape offsets;
    for (auto [offset, step] : llvm::zip(slice.getOffsets(), slice.getSteps()))
      offsets.emplace_back(-offset * step);
    return translate(input, slice, offsets, slice.getSteps(), /*mayLeave=*/true,
                     position);
  }
  if (auto pad = dyn_cast<PadOp>(op))
    return translate(input, pad, toSizes(pad.getLow()), unitSteps(pad),
                     /*mayLeave=*/false, position);
  return position;
}

IndexMap Indexing::offset(Value tensor, const Position &position) const {
  Layout layout = layoutOf(tensorTypeOf(tensor));
  const Shape &shape = shapeOf(tensor);
  return nest.offset(position, shape, layout, shapes->padded(shape, layout));
}

} // namespace postfuse
