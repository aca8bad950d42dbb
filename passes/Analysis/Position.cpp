#include "Analysis/Position.h"

#include <utility>

namespace postfuse {

Position Position::of(const Shape &shape,
                      const std::vector<IndexMap> &coordinates) {
  Position position;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    position.append(shape[axis], coordinates[axis]);
  return position;
}

void Position::append(const Size &extent, const IndexMap &coordinate) {
  shape.push_back(extent);
  coordinates.push_back(coordinate);
  bounds = bounds + coordinate * 0;
}

IndexMap Position::flat() const {
  IndexMap number = bounds;
  Size stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    number = number + coordinates[axis] * stride;
    stride = stride * shape[axis];
  }
  return number;
}

Legal<unsigned> LoopNest::addIndirectLoop(const Size &extent) {
  // Each operation on a map takes time for each loop.
  constexpr size_t mostGathers = 64;
  if (loopExtents.size() - ownCount == mostGathers)
    return decline("one kernel holds at most ", mostGathers, " gathers");
  loopExtents.push_back(extent);
  return loopExtents.size() - 1;
}

std::optional<unsigned> LoopNest::findIndirectLoop(const IndexMap &map) const {
  for (unsigned loop : llvm::reverse(indirectLoops()))
    if (map.uses(loop))
      return loop;
  return std::nullopt;
}

Legal<Division> LoopNest::divide(const IndexMap &map,
                                 const Size &divisor) const {
  if (divisor == 0)
    return Division{map * 0, map * 0};
  std::optional<Division> division =
      postfuse::divide(map, divisor, loopExtents);
  if (!division)
    return decline("the tensors have no common axes: a split into runs of ",
                   divisor.str(), " cuts across the loops");
  return *division;
}

Legal<IndexMap> LoopNest::confine(const IndexMap &map,
                                  const Size &extent) const {
  std::optional<IndexMap> confined =
      postfuse::confine(map, 0, extent, loopExtents);
  if (!confined)
    return decline("the edge of a slice or of padding cuts across the loops");
  return *confined;
}

Legal<Position> LoopNest::regroup(const Position &position,
                                  const Shape &shape) const {
  if (position.shape == shape)
    return position;
  Position result{shape, std::vector<IndexMap>(shape.size()), position.bounds};
  if (product(shape) == 0)
    return result;

  // From the innermost axis outward, `rest` indexes the `extent` elements of
  // the old axes that are taken but not yet handed to a new one.
  IndexMap rest;
  Size extent = 1;
  size_t untaken = position.shape.size();
  size_t outermost = 0;
  while (outermost < shape.size() && shape[outermost] == 1)
    ++outermost;
  for (size_t axis = shape.size(); axis-- > outermost;) {
    bool isLast = axis == outermost;
    if (shape[axis] == 1)
      continue;
    while (untaken > 0 && (isLast || !extent.dividedBy(shape[axis]))) {
      --untaken;
      rest = rest + position.coordinates[untaken] * extent;
      extent = extent * position.shape[untaken];
    }
    if (isLast || extent == shape[axis]) {
      result.coordinates[axis] = std::exchange(rest, {});
      extent = 1;
      continue;
    }
    Legal<Division> division = divide(rest, shape[axis]);
    if (!division)
      return division.obstacle();
    result.coordinates[axis] = division->remainder;
    rest = division->quotient;
    // If it does not divide, all old axes are taken and it is not used again.
    extent = extent.dividedBy(shape[axis]).value_or(0);
  }
  return result;
}

Legal<Position>
LoopNest::regroup(const Position &position, const Shape &shape,
                  llvm::function_ref<bool(size_t)> joinsNext) const {
  if (position.shape == shape)
    return position;
  Shape runs = shape;
  for (size_t axis = 0; axis + 1 < runs.size(); ++axis)
    if (joinsNext(axis))
      runs[axis + 1] = runs[axis + 1] * std::exchange(runs[axis], 1);
  return regroup(position, runs);
}

Legal<IndexMap> LoopNest::offset(const Position &position, const Shape &shape,
                                 const Layout &layout,
                                 const Shape &padded) const {
  if (layout.isRowMajor())
    return position.flat();
  Legal<Position> own = regroup(position, shape);
  if (!own)
    return own.obstacle();
  std::optional<IndexMap> offset =
      layout.offset(own->coordinates, padded, loopExtents);
  if (!offset)
    return decline("the blocks of a layout cut across the loops");
  return *offset + position.bounds;
}

} // namespace postfuse
