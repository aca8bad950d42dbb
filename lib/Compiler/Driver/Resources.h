#ifndef POSTFUSE_COMPILER_DRIVER_RESOURCES_H
#define POSTFUSE_COMPILER_DRIVER_RESOURCES_H

#include "Core/Plan/Plan.h"

#include <map>

namespace postfuse {

/// The caller's memory for the constants `dense_resource<name>`, by name. A
/// plan shares it, where it would copy the data that a source spells out.
using Resources = std::map<std::string, SharedBytes, std::less<>>;

} // namespace postfuse

#endif // POSTFUSE_COMPILER_DRIVER_RESOURCES_H
