#ifndef POSTFUSE_CORE_INDEX_PADDING_H
#define POSTFUSE_CORE_INDEX_PADDING_H

#include "Core/Index/Layout.h"

namespace postfuse {

/// A constant `shape` with each extent rounded up to the blocks of `layout`.
inline Shape paddedShape(const Layout &layout, std::span<const Size> shape) {
  Shape padded;
  for (unsigned axis = 0; axis < shape.size(); ++axis) {
    int64_t extent = shape[axis].constant();
    int64_t block = layout.blockExtent(axis);
    padded.push_back(Size(extent / block + (extent % block != 0)) * block);
  }
  return padded;
}

} // namespace postfuse

#endif // POSTFUSE_CORE_INDEX_PADDING_H
