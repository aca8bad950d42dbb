#include "Analysis/Indexing.h"

#include "Graph/Tensors.h"

using namespace mlir;

namespace postfuse {

using namespace graph;

/// The coordinate on an operand's `axis`, which has `extent` elements.
Legal<IndexMap> Indexing::followAxis(const AxisMap &axis, const Size &extent,
                                     const Position &whole,
                                     const IndexMap &given) const {
  const IndexMap &coordinate = whole.coordinates[axis.source];
  const Size &wholeExtent = whole.shape[axis.source];
  switch (axis.kind) {
  case AxisMap::Picked:
    return given;
  case AxisMap::Same:
  case AxisMap::Repeated:
  case AxisMap::Grouped: {
    if (extent == 1)
      return IndexMap();
    // These are two extents that only the call shows to be equal.
    if (axis.kind == AxisMap::Same || !mayStandForGroups(extent, wholeExtent))
      return coordinate;
    Legal<Division> group =
        nest.divide(coordinate, shapes->quotient(wholeExtent, extent));
    return group ? Legal(group->quotient) : group.obstacle();
  }
  case AxisMap::Strided:
    return coordinate * axis.step + axis.offset + given +
           (axis.tap ? whole.coordinates[*axis.tap] * axis.dilation
                     : IndexMap());
  case AxisMap::Padded:
  case AxisMap::Joined:
    return nest.confine(coordinate * axis.step + axis.offset + given, extent);
  case AxisMap::Shuffled:
  case AxisMap::Unshuffled: {
    Size rows = axis.groups;
    Size columns = shapes->quotient(wholeExtent, rows);
    if (axis.kind == AxisMap::Unshuffled)
      std::swap(rows, columns);
    Legal<Division> parts = nest.divide(coordinate, rows);
    return parts ? Legal(parts->remainder * columns + parts->quotient)
                 : parts.obstacle();
  }
  }
  llvm_unreachable("unknown kind of axis");
}

/// Whether `axis` hands its coordinate on as it is, between equal extents.
static bool keepsCoordinate(const AxisMap &axis, const IndexMap &given) {
  if (axis.kind == AxisMap::Strided || axis.mayLeave())
    return axis.offset == 0 && axis.step == 1 && !axis.tap &&
           given == IndexMap();
  return axis.isAligned();
}

Legal<Position> Indexing::follow(const OperandMap &map,
                                 const Position &position,
                                 const IndexMap &given) const {
  if (map.isReshape)
    return position;
  const Shape &from = shapeOf(map.whole);
  const Shape &to = shapeOf(map.operand);

  // Neighbouring axes of the whole stay merged if they go to neighbouring axes
  // of the operand as they are, or if the operand depends on neither.
  SmallVector<std::optional<size_t>> keptAs(from.size());
  SmallVector<bool> isRead(from.size());
  bool isIdentity = product(from) == product(to);
  for (auto [index, axis] : llvm::enumerate(map.axes)) {
    if (to[index] == from[axis.source] && keepsCoordinate(axis, given))
      keptAs[axis.source] = index;
    isRead[axis.source] =
        keptAs[axis.source] ||
        (axis.isAligned() ? to[index] != 1 : axis.kind != AxisMap::Picked);
    if (axis.tap)
      isRead[*axis.tap] = true;
    isIdentity &= keptAs[axis.source] == axis.source + to.size() - from.size();
  }
  if (isIdentity)
    return position;
  Legal<Position> runs = nest.regroup(position, from, [&](size_t axis) {
    return keptAs[axis] ? keptAs[axis + 1] == *keptAs[axis] + 1
                        : !isRead[axis] && !isRead[axis + 1];
  });
  if (!runs)
    return runs;

  Position result{.bounds = runs->bounds};
  for (auto [axis, extent] : llvm::zip_equal(map.axes, to)) {
    bool isKept = keptAs[axis.source].has_value();
    Legal<IndexMap> coordinate = isKept
                                     ? runs->coordinates[axis.source]
                                     : followAxis(axis, extent, *runs, given);
    if (!coordinate)
      return coordinate.obstacle();
    result.shape.push_back(isKept ? runs->shape[axis.source] : extent);
    result.coordinates.push_back(*coordinate);
    if (!isKept && axis.mayLeave())
      result.bounds = result.bounds + *coordinate * 0;
  }
  return result;
}

Legal<Position> Indexing::pull(OpOperand &operand,
                               const Position &position) const {
  Size begin;
  if (auto concat = dyn_cast<ConcatOp>(operand.getOwner()))
    begin = shapes->boundariesOf(concat)[operand.getOperandNumber()];
  if (auto slice = dyn_cast<DynamicSliceOp>(operand.getOwner()))
    begin = 0 - shapes->offsetOf(slice);
  return follow(mapOf(operand), position, {0 - begin});
}

bool Indexing::pullsEachOnce(OpOperand &operand) const {
  OperandMap map = mapOf(operand);
  if (map.isReshape)
    return true;
  // Each axis of the whole that nothing accounts for repeats the operand.
  Shape repeats = shapeOf(map.whole);
  for (auto [axis, extent] : llvm::zip_equal(map.axes, shapeOf(map.operand))) {
    if (axis.kind == AxisMap::Picked ||
        (!axis.mayLeave() && extent != repeats[axis.source]))
      return false;
    repeats[axis.source] = 1;
  }
  return product(repeats) == 1;
}

bool Indexing::canPush(OpOperand &operand) const {
  if (isa<OffsetOpInterface>(operand.getOwner()))
    return false;
  OperandMap map = mapOf(operand);
  auto isSliced = [](const AxisMap &axis) {
    return axis.kind == AxisMap::Strided;
  };
  if (llvm::any_of(map.axes, isSliced))
    return llvm::all_of(map.axes, [&](const AxisMap &axis) {
      return std::abs(axis.step) == 1 && !axis.tap;
    });
  return llvm::none_of(map.axes, std::mem_fn(&AxisMap::mayLeave)) &&
         pullsEachOnce(operand);
}

static AxisMap::Kind inverseOf(AxisMap::Kind kind) {
  switch (kind) {
  case AxisMap::Strided:
    return AxisMap::Padded;
  case AxisMap::Padded:
  case AxisMap::Joined:
    return AxisMap::Strided;
  case AxisMap::Shuffled:
    return AxisMap::Unshuffled;
  case AxisMap::Unshuffled:
    return AxisMap::Shuffled;
  default:
    return AxisMap::Same;
  }
}

Legal<Position> Indexing::push(OpOperand &operand, const Position &position,
                               const Size &begin) const {
  OperandMap map = mapOf(operand);
  // A broadcast that can be pushed adds only axes of extent 1.
  if (map.isReshape || map.axes.size() != shapeOf(map.whole).size())
    return position;
  OperandMap inverse{map.whole, map.operand, map.axes};
  for (auto [index, axis] : llvm::enumerate(map.axes))
    inverse.axes[axis.source] = {
        inverseOf(axis.kind), static_cast<unsigned>(index),
        -axis.offset * axis.step, axis.step, axis.groups};
  return follow(inverse, position, {begin});
}

Legal<Position> Indexing::isolate(Value tensor, size_t axis,
                                  const Position &position) const {
  return nest.regroup(position, shapeOf(tensor), [&](size_t other) {
    return other != axis && other + 1 != axis;
  });
}

Legal<Position> Indexing::dropAxes(Value tensor, ArrayRef<int64_t> axes,
                                   const Position &position) const {
  auto isDropped = [&](int64_t axis) { return llvm::is_contained(axes, axis); };
  Legal<Position> runs =
      nest.regroup(position, shapeOf(tensor), [&](size_t axis) {
        return isDropped(axis) == isDropped(axis + 1);
      });
  if (!runs)
    return runs;
  for (int64_t axis : axes) {
    runs->shape[axis] = 1;
    runs->coordinates[axis] = {};
  }
  return Position::of(runs->shape, runs->coordinates);
}

Legal<IndexMap> Indexing::offset(Value tensor, const Position &position) const {
  Layout layout = shapes->layoutOf(tensor);
  const Shape &shape = shapeOf(tensor);
  return nest.offset(position, shape, layout, shapes->padded(shape, layout));
}

} // namespace postfuse
