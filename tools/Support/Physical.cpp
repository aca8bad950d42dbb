#include "Support/Physical.h"

#include "Core/Index/Padding.h"
#include "Support/Elements.h"

#include <algorithm>
#include <cstring>

namespace postfuse::tools {
namespace {

/// For each axis, what each of its coordinates adds to an offset.
std::vector<std::vector<int64_t>> offsetTerms(std::span<const int64_t> shape,
                                              const Layout &layout) {
  Shape padded = paddedShape(layout, Shape(shape.begin(), shape.end()));
  std::vector<IndexMap> coordinates;
  coordinates.reserve(shape.size());
  for (unsigned axis = 0; axis < shape.size(); ++axis)
    coordinates.push_back(IndexMap::loop(axis, padded[axis]));
  IndexMap offset = layout.offset(coordinates, padded, padded).value();

  std::vector<std::vector<int64_t>> terms(shape.size());
  for (unsigned axis = 0; axis < shape.size(); ++axis)
    for (std::vector<int64_t> index(shape.size()); index[axis] < shape[axis];
         ++index[axis])
      terms[axis].push_back(offset.at(index).value());
  return terms;
}

/// Calls `visit` with the row-major position and the offset of each element.
template <typename Visit>
void forEachElement(const Array &array, const Layout &layout, Visit visit) {
  size_t count = elementCount(array);
  if (count == 0)
    return;
  std::vector<std::vector<int64_t>> terms = offsetTerms(array.shape, layout);
  std::vector<size_t> index(terms.size());
  for (size_t position = 0; position < count; ++position) {
    int64_t offset = 0;
    for (size_t axis = 0; axis < terms.size(); ++axis)
      offset += terms[axis][index[axis]];
    visit(position, offset);
    for (size_t axis = terms.size(); axis-- > 0;) {
      if (++index[axis] < terms[axis].size())
        break;
      index[axis] = 0;
    }
  }
}

bool hasNibbles(ElementType type) { return bitWidth(type) == 4; }

int nibbleShift(int64_t offset) { return offset % 2 * 4; }

} // namespace

void scatter(const Array &array, const Layout &layout, std::byte *memory) {
  size_t bytes = itemBytes(array.type);
  if (hasNibbles(array.type))
    forEachElement(array, layout, [&](size_t position, int64_t offset) {
      std::byte mask = std::byte{0x0f} << nibbleShift(offset);
      std::byte &pair = memory[offset / 2];
      pair =
          (pair & ~mask) | (array.data[position] << nibbleShift(offset) & mask);
    });
  else if (layout.isRowMajor())
    std::ranges::copy(array.data, memory);
  else
    forEachElement(array, layout, [&](size_t position, int64_t offset) {
      std::memcpy(memory + offset * bytes, &array.data[position * bytes],
                  bytes);
    });
}

Array gather(ElementType type, std::span<const int64_t> shape,
             const Layout &layout, const std::byte *memory) {
  Array array = makeArray(type, shape);
  size_t bytes = itemBytes(type);
  if (hasNibbles(type))
    forEachElement(array, layout, [&](size_t position, int64_t offset) {
      array.data[position] =
          widenNibble(memory[offset / 2] >> nibbleShift(offset), type);
    });
  else if (layout.isRowMajor())
    std::copy_n(memory, array.data.size(), array.data.begin());
  else
    forEachElement(array, layout, [&](size_t position, int64_t offset) {
      std::memcpy(&array.data[position * bytes], memory + offset * bytes,
                  bytes);
    });
  return array;
}

} // namespace postfuse::tools
