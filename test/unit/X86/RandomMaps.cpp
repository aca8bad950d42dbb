#include "X86/RandomMaps.h"

#include <algorithm>

namespace postfuse::cpu::test {

std::vector<int64_t> randomExtents(Random &random, size_t rank, int64_t limit) {
  std::vector<int64_t> extents;
  while (extents.size() < rank) {
    const auto extent = pick<int64_t>(
        random, {1,  2,  3,  4,  5,  6,  7,  8,   12,  15,  16,  17,
                 24, 31, 32, 33, 48, 64, 65, 116, 130, 258, 1100});
    if (extent > limit)
      continue;
    extents.push_back(extent);
    limit /= extent;
  }
  std::ranges::shuffle(extents, random);
  return extents;
}

IndexMap randomMap(KernelCase &test, std::vector<unsigned> axes) {
  Random &random = test.random;
  const Shape &loops = test.kernel.loops;
  if (draw(random, 0, 1))
    std::ranges::shuffle(axes, random);

  std::vector<std::pair<IndexMap, int64_t>> outer, inner;
  for (const unsigned axis : axes) {
    IndexMap coordinate = test.loop(axis);
    int64_t extent = loops[axis].constant();
    const auto sometimes = [&] { return extent > 1 && !draw(random, 0, 7); };
    if (const int64_t groups = draw(random, 2, 4);
        extent % groups == 0 && !draw(random, 0, 3)) {
      const Division parts = *divide(coordinate, groups, loops);
      coordinate = parts.remainder * (extent / groups) + parts.quotient;
    }
    if (sometimes())
      coordinate = coordinate * -1 + (extent - 1);
    if (sometimes()) {
      const int64_t begin = draw(random, 0, std::min<int64_t>(extent - 1, 3));
      extent = draw(random, (extent - begin + 1) / 2, extent - begin);
      coordinate = *confine(coordinate + -begin, 0, extent, loops);
    }
    if (sometimes())
      coordinate = coordinate * 2, extent *= 2;
    if (sometimes()) {
      const auto block = pick<int64_t>(random, {4, 16});
      const Division parts = *divide(coordinate, block, loops);
      inner.emplace_back(parts.remainder, block);
      coordinate = parts.quotient, extent = ceilDiv(extent, block);
    }
    outer.emplace_back(coordinate, extent);
  }

  IndexMap map;
  outer.insert(outer.end(), inner.begin(), inner.end());
  for (const auto &[coordinate, extent] : outer)
    map = map * extent + coordinate;
  return map;
}

std::vector<unsigned> someAxes(Random &random, unsigned rank, bool broadcast) {
  std::vector<unsigned> axes;
  for (unsigned axis = 0; axis < rank; ++axis)
    if (!broadcast || draw(random, 0, 2))
      axes.push_back(axis);
  return axes;
}

Target withSmallCaches(Target target) {
  target.level1Bytes = 4 << 10;
  target.level2Bytes = 32 << 10;
  target.level3Bytes = 8 << 10;
  return target;
}

} // namespace postfuse::cpu::test
