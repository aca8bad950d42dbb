// NumPy files. Types that NumPy lacks travel as described in docs/tools.md.

#ifndef POSTFUSE_SUPPORT_NPY_H
#define POSTFUSE_SUPPORT_NPY_H

#include "Core/Scalar/Array.h"

#include <iosfwd>
#include <span>

namespace postfuse::tools {

/// Reads version 1, 2 or 3, in either order of axes and of bytes. Throws Error
/// unless the file is whole and holds `type`, or, for a `signless` integer, the
/// other signedness of its width.
Array readNpy(std::span<const std::byte> file, ElementType type, bool signless);

void writeNpy(const Array &array, std::ostream &stream);

} // namespace postfuse::tools

#endif // POSTFUSE_SUPPORT_NPY_H
