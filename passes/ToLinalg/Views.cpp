#include "ToLinalg/Views.h"

#include "Core/Scalar/ScalarOps.h"
#include "Core/Support/Error.h"

using namespace mlir;

namespace postfuse::structured {

using graph::AxisMap;

static Position reshape(Loops &loops, ArrayRef<OpFoldResult> operand,
                        ArrayRef<OpFoldResult> whole,
                        const Position &position) {
  Position result = position.at({});
  size_t done = 0;
  for (AxisGroup group : matchAxes(operand, whole)) {
    Scalar flat =
        loops.flatten(ArrayRef(position.coordinates).slice(done, group.to),
                      whole.slice(done, group.to));
    result.coordinates.append(loops.unflatten(
        flat, operand.slice(result.coordinates.size(), group.from)));
    done += group.to;
  }
  return result;
}

Element Views::follow(const graph::OperandMap &map, const Position &position,
                      std::optional<Scalar> given) const {
  Extents shape = storage.shapeOf(map.operand);
  Extents whole = storage.shapeOf(map.whole);
  if (map.isReshape)
    return {map.operand, reshape(loops, shape, whole, position)};

  Position result = position.at({});
  for (auto [axis, size] : llvm::zip_equal(map.axes, shape)) {
    Scalar coordinate = position.coordinates[axis.source];
    Scalar extent = loops.extent(size);
    bool isAsLong = size == whole[axis.source];
    switch (axis.kind) {
    case AxisMap::Same:
      break;
    case AxisMap::Repeated:
      if (!loops.isUnitLoop(coordinate))
        coordinate = loops.number(0);
      break;
    case AxisMap::Grouped:
      if (!isAsLong)
        coordinate =
            loops.divide(coordinate, loops.extent(whole[axis.source]) / extent)
                .first;
      break;
    case AxisMap::Strided:
    case AxisMap::Padded:
    case AxisMap::Joined:
      coordinate = loops.scale(coordinate, loops.number(axis.step),
                               loops.number(axis.offset));
      if (given && axis.kind != AxisMap::Padded)
        coordinate = loops.scale(
            *given, loops.number(axis.kind == AxisMap::Joined ? -1 : 1),
            coordinate);
      if (axis.tap)
        coordinate = loops.scale(position.coordinates[*axis.tap],
                                 loops.number(axis.dilation), coordinate);
      if (axis.kind == AxisMap::Strided)
        result.isPartial = true;
      else if (axis.kind == AxisMap::Joined || !isAsLong)
        result = result.where((coordinate >= 0) & (coordinate < extent));
      break;
    case AxisMap::Shuffled:
    case AxisMap::Unshuffled: {
      Scalar rows = loops.number(axis.groups);
      Scalar columns = loops.extent(whole[axis.source]) / rows;
      if (axis.kind == AxisMap::Unshuffled)
        std::swap(rows, columns);
      auto [column, row] = loops.divide(coordinate, rows);
      coordinate = loops.scale(row, columns, column);
      break;
    }
    case AxisMap::Picked:
      coordinate = minimum(maximum(*given, 0), extent - 1);
      result = result.where(extent > 0);
      break;
    }
    result.coordinates.push_back(coordinate);
  }
  return {map.operand, result};
}

SmallVector<Element> Views::pull(Operation *op,
                                 const Position &position) const {
  if (!isa<graph::IndexingOpInterface>(op))
    fail("expected an op that has a lowering to linalg, got ",
         op->getName().getStringRef().str());
  SmallVector<Element> operands;
  auto moved = dyn_cast<graph::OffsetOpInterface>(op);
  Scalar begin = moved ? loops.extent(getAsOpFoldResult(moved.getOffset()))
                       : loops.number(0);
  for (const graph::OperandMap &map : graph::mapsOf(op)) {
    operands.push_back(follow(map, position, begin));
    for (auto [axis, size] : llvm::zip(map.axes, storage.shapeOf(map.operand)))
      if (axis.kind == AxisMap::Joined)
        begin = begin + loops.extent(size);
  }
  return operands;
}

} // namespace postfuse::structured
