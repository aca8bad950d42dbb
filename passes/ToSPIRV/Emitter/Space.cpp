#include "ToSPIRV/Emitter/Space.h"

#include <algorithm>

namespace postfuse::shader {

static constexpr int64_t motionless = std::numeric_limits<int64_t>::max();

static Loops loopsBetween(unsigned outermost, unsigned end) {
  Loops loops;
  for (unsigned loop = end; loop > outermost; --loop)
    loops.push_back(loop - 1);
  return loops;
}

Loops keptLoops(const Kernel &kernel) {
  return loopsBetween(0, kernel.loops.size() - kernel.reducedAxes);
}

Loops reducedLoops(const Kernel &kernel) {
  return loopsBetween(kernel.loops.size() - kernel.reducedAxes,
                      kernel.loops.size());
}

Size extentOf(const Kernel &kernel, const Loops &loops) {
  Size extent = 1;
  for (unsigned loop : loops)
    extent = extent * kernel.loops[loop];
  return extent;
}

/// The smallest distance between two offsets that `digit` gives.
static int64_t stepOf(const Digit &digit) {
  int64_t stride = std::abs(typical(digit.stride));
  if (digit.table.empty())
    return stride;
  std::vector<int64_t> entries = digit.table;
  std::erase(entries, Digit::outside);
  std::ranges::sort(entries);
  int64_t step = motionless;
  for (size_t index = 1; index < entries.size(); ++index)
    if (int64_t gap = entries[index] - entries[index - 1])
      step = std::min(step, gap * stride);
  return step;
}

static int64_t stepOf(const Kernel &kernel, const IndexMap &map,
                      unsigned loop) {
  int64_t step = motionless;
  for (const Digit &digit : map.digits)
    if (digit.field.axis == loop && kernel.loops[loop] != 1)
      step = std::min(step, stepOf(digit));
  return step;
}

Loops inMemoryOrder(const Kernel &kernel, Loops loops, const IndexMap &map) {
  std::ranges::sort(loops, {}, [&](unsigned loop) {
    // Of two loops with equal steps, the inner one comes first.
    return std::pair(stepOf(kernel, map, loop), -int(loop));
  });
  return loops;
}

std::optional<unsigned> innermostLoop(const Kernel &kernel,
                                      const IndexMap &map) {
  Loops loops =
      inMemoryOrder(kernel, loopsBetween(0, kernel.loops.size()), map);
  if (loops.empty() || stepOf(kernel, map, loops.front()) == motionless)
    return std::nullopt;
  return loops.front();
}

int64_t trafficOf(const Kernel &kernel, const Access &access) {
  Loops used = loopsBetween(0, kernel.loops.size());
  std::erase_if(used, [&](unsigned loop) {
    return !access.indirection && !access.map.uses(loop);
  });
  return typical(extentOf(kernel, used)) * bitWidth(access.type);
}

const Access *mainStore(const Kernel &kernel) {
  auto found = std::ranges::max_element(kernel.stores, {}, [&](auto &store) {
    return store.access.isFlag ? 0 : trafficOf(kernel, store.access);
  });
  return found == kernel.stores.end() ? nullptr : &found->access;
}

Point Point::moved(unsigned dimension, const Operand &distance) const {
  Point point = *this;
  point[dimension].index = point[dimension].index + distance;
  return point;
}

Space::Space(Shader &shader, const Kernel &kernel,
             const std::vector<Loops> &groups)
    : shader(shader), kernel(kernel) {
  for (const Loops &loops : groups)
    dimensions.push_back({loops, extentOf(kernel, loops)});
}

Coordinate Space::inTile(unsigned dimension, const Value &index,
                         int64_t tile) const {
  const Dimension &along = dimensions[dimension];
  // A padded dimension gets its first tile even if it is empty.
  bool mayBeEmpty = along.padded && along.extent.constant() == 0;
  return {index, mayBeEmpty || !isMultiple(along.extent, tile)};
}

Value Space::contains(const Point &point, unsigned dimension) const {
  if (!point[dimension].mayExceed)
    return shader.boolean(true);
  return point[dimension].index < shader.index(dimensions[dimension].extent);
}

void Space::launch(unsigned invocations,
                   const std::vector<std::pair<unsigned, int64_t>> &tiles,
                   const std::function<void(const Point &)> &body) const {
  std::vector<GridAxis> grid;
  grid.reserve(tiles.size());
  for (auto [dimension, tile] : tiles)
    grid.push_back({dimensions[dimension].extent, tile});
  shader.launch(invocations, grid, [&](const Values &origins) {
    Point corner;
    corner.resize(dimensions.size(), {shader.index(0)});
    for (size_t axis = 0; axis < tiles.size(); ++axis) {
      auto [dimension, tile] = tiles[axis];
      corner[dimension] = inTile(dimension, origins[axis], tile);
    }
    body(corner);
  });
}

} // namespace postfuse::shader
