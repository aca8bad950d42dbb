#include "ToLinalg/Views.h"

#include "Core/Scalar/ScalarOps.h"
#include "Graph/Tensors.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace postfuse::structured {

using namespace graph;

using Operands = SmallVector<Element>;

Element Views::broadcast(Value part, const Position &position) const {
  ArrayRef<int64_t> shape = tensorTypeOf(part).getShape();
  Position aligned =
      position.at(ArrayRef(position.coordinates).take_back(shape.size()));
  for (auto [coordinate, extent] : llvm::zip_equal(aligned.coordinates, shape))
    if (extent == 1 && !loops.isUnitLoop(coordinate))
      coordinate = loops.number(0);
  return {part, aligned};
}

Element Views::group(Value parameter, Value described,
                     const Position &position) const {
  Element element = broadcast(parameter, position);
  Extents groups = storage.shapeOf(parameter);
  Extents shape = storage.shapeOf(described);
  for (auto [coordinate, count, extent] :
       llvm::zip_equal(element.position.coordinates, groups,
                       ArrayRef(shape).take_back(groups.size())))
    if (count != extent && !isOneInteger(count))
      coordinate =
          loops.divide(coordinate, loops.extent(extent) / loops.extent(count))
              .first;
  return element;
}

Element Views::gather(GatherOp op, Scalar index,
                      const Position &position) const {
  Scalar extent = loops.extent(storage.shapeOf(op.getData())[op.getAxis()]);
  index = convert(index, elementTypeOf(op.getIndices()), ElementType::S64);
  Position picked = position.where(extent > 0);
  picked.coordinates[op.getAxis()] = minimum(maximum(index, 0), extent - 1);
  return broadcast(op.getData(), picked);
}

static Operands pullThrough(TransposeOp op, const Views &views,
                            const Position &position) {
  Position permuted = position;
  for (auto [axis, coordinate] :
       llvm::zip_equal(op.getPermutation(), position.coordinates))
    permuted.coordinates[axis] = coordinate;
  return {{op.getInput(), permuted}};
}

static Operands pullThrough(ShuffleOp op, const Views &views,
                            Position position) {
  Loops &loops = views.loops;
  Scalar rows = loops.number(static_cast<int64_t>(op.getGroups()));
  Scalar columns = loops.extent(views.storage.shapeOf(op)[op.getAxis()]) / rows;
  if (op.getInverse())
    std::swap(rows, columns);
  Scalar &coordinate = position.coordinates[op.getAxis()];
  auto [column, row] = loops.divide(coordinate, rows);
  coordinate = loops.scale(row, columns, column);
  return {{op.getInput(), position}};
}

static Operands pullThrough(ReshapeOp op, const Views &views,
                            const Position &position) {
  Extents from = views.storage.shapeOf(op.getInput());
  Extents to = views.storage.shapeOf(op);
  Position source = position.at({});
  size_t done = 0;
  for (AxisGroup group : matchAxes(from, to)) {
    Scalar flat = views.loops.flatten(
        ArrayRef(position.coordinates).slice(done, group.to),
        ArrayRef(to).slice(done, group.to));
    source.coordinates.append(views.loops.unflatten(
        flat, ArrayRef(from).slice(source.coordinates.size(), group.from)));
    done += group.to;
  }
  return {{op.getInput(), source}};
}

static Operands pullThrough(SliceOp op, const Views &views, Position position) {
  Loops &loops = views.loops;
  for (auto [coordinate, offset, step] :
       llvm::zip_equal(position.coordinates, op.getOffsets(), op.getSteps()))
    coordinate =
        loops.scale(coordinate, loops.number(step), loops.number(offset));
  position.isPartial = true;
  return {{op.getInput(), position}};
}

/// `position` in a tensor that takes the part of `axis` from `begin` on. It is
/// inside up to the tensor's `extent`.
static Position shift(Loops &loops, Position position, size_t axis,
                      Scalar begin, Scalar extent) {
  Scalar &coordinate = position.coordinates[axis];
  coordinate = loops.scale(begin, loops.number(-1), coordinate);
  return position.where((coordinate >= 0) & (coordinate < extent));
}

static Operands pullThrough(PadOp op, const Views &views,
                            const Position &position) {
  Loops &loops = views.loops;
  Extents padded = views.storage.shapeOf(op);
  Position inner = position;
  for (auto [axis, low, extent] :
       llvm::enumerate(op.getLow(), views.storage.shapeOf(op.getInput())))
    if (extent != padded[axis])
      inner =
          shift(loops, inner, axis, loops.number(low), loops.extent(extent));
  return {{op.getInput(), inner}, {op.getValue(), position.at({})}};
}

static Operands pullThrough(ConcatOp op, const Views &views,
                            const Position &position) {
  Loops &loops = views.loops;
  Operands pieces;
  Scalar begin = loops.number(0);
  for (Value input : op.getInputs()) {
    Scalar extent = loops.extent(views.storage.shapeOf(input)[op.getAxis()]);
    pieces.push_back(
        {input, shift(loops, position, op.getAxis(), begin, extent)});
    begin = begin + extent;
  }
  return pieces;
}

/// The input of these ops is followed by its parameters.
static Operands pullWithParameters(Operation *op, const Views &views,
                                   const Position &position) {
  Value input = op->getOperand(0);
  Operands operands = {{input, position}};
  for (Value parameter : op->getOperands().drop_front())
    operands.push_back(views.group(parameter, input, position));
  // What a reorder adds to is last, and broadcasts.
  if (auto reorder = dyn_cast<ReorderOp>(op); reorder && reorder.getPrevious())
    operands.back() = views.broadcast(reorder.getPrevious(), position);
  return operands;
}

Operands Views::pull(Operation *op, const Position &position) const {
  return TypeSwitch<Operation *, Operands>(op)
      .Case<ConcatOp, PadOp, ReshapeOp, ShuffleOp, SliceOp, TransposeOp>(
          [&](auto view) { return pullThrough(view, *this, position); })
      .Case<QuantizeWeightsOp, ReorderOp>(
          [&](auto) { return pullWithParameters(op, *this, position); })
      .Default([&](Operation *) {
        Operands operands;
        for (Value operand : op->getOperands())
          if (isa<TensorType>(operand.getType()))
            operands.push_back(broadcast(operand, position));
        return operands;
      });
}

} // namespace postfuse::structured
