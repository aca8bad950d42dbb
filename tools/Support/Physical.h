// Between the logical values of an Array and the bytes of a layout.

#ifndef POSTFUSE_SUPPORT_PHYSICAL_H
#define POSTFUSE_SUPPORT_PHYSICAL_H

#include "Core/Index/Layout.h"
#include "Core/Scalar/Array.h"

namespace postfuse::tools {

/// Writes the elements of `array` to their places in `memory`, which spans the
/// layout's footprint. Padding and gaps keep their values.
void scatter(const Array &array, const Layout &layout, std::byte *memory);

/// The inverse.
Array gather(ElementType type, std::span<const int64_t> shape,
             const Layout &layout, const std::byte *memory);

} // namespace postfuse::tools

#endif // POSTFUSE_SUPPORT_PHYSICAL_H
