// A `.pfm` file: a header, the metadata as a FlatBuffer, and the constants.
// docs/modules.md describes the format.

#ifndef POSTFUSE_CORE_FILE_MODULEFILE_H
#define POSTFUSE_CORE_FILE_MODULEFILE_H

#include "Core/Plan/Module.h"

#include <iosfwd>

namespace postfuse {

/// The format that this release writes. It also reads each earlier one.
inline constexpr uint32_t moduleFormatVersion = 3;

/// Equal modules give equal bytes.
void writeModule(const Module &module, std::ostream &stream);

/// The literals of the result point into `file` and share its owner. Throws
/// Error if it is not a whole, undamaged module with a valid plan.
Module readModule(const SharedBytes &file);

/// The same, but an error starts with `name`.
Module readModule(const SharedBytes &file, std::string_view name);

} // namespace postfuse

#endif // POSTFUSE_CORE_FILE_MODULEFILE_H
