// The input is a byte for the rank, and a tag.

#include "Target.h"

#include "Core/Index/Padding.h"

#include <algorithm>

void postfuse::fuzz::exercise(std::string_view input) {
  constexpr unsigned ranks = 16;
  constexpr int64_t extent = 3;
  if (input.empty())
    fail("expected a rank");
  unsigned rank = static_cast<uint8_t>(input.front()) % ranks;
  Layout layout = Layout::parse(input.substr(1), rank);

  Shape shape(rank, extent), padded = paddedShape(layout, shape);
  int64_t footprint = layout.footprint(padded).constant();
  std::vector<IndexMap> coordinates;
  coordinates.reserve(rank);
  for (unsigned axis = 0; axis < rank; ++axis)
    coordinates.push_back(IndexMap::loop(axis, extent));
  std::optional<IndexMap> map = layout.offset(coordinates, padded, shape);
  std::optional<int64_t> last =
      map ? map->at(std::vector<int64_t>(rank, extent - 1)) : std::nullopt;
  require(last && *last >= 0 && *last < footprint,
          "the last element lies inside the footprint");
}
