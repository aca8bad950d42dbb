#ifndef POSTFUSE_CORE_SCALAR_ARRAY_H
#define POSTFUSE_CORE_SCALAR_ARRAY_H

#include "Core/Scalar/ElementType.h"

#include <cstddef>
#include <vector>

namespace postfuse {

/// The logical values of a tensor, whatever its layout: row-major and
/// little-endian, with a whole byte for each 4-bit integer, extended by its
/// sign. This is what `.npy` files and the reference interpreter hold.
struct Array {
  ElementType type = ElementType::F32;
  std::vector<int64_t> shape;
  std::vector<std::byte> data;
  /// How far each element of a back end's result may lie from this one. Only
  /// the reference gives them, and only if asked; none means exact.
  std::vector<float> errorBounds;

  float errorBoundAt(size_t position) const {
    return errorBounds.empty() ? 0 : errorBounds[position];
  }
};

} // namespace postfuse

#endif // POSTFUSE_CORE_SCALAR_ARRAY_H
