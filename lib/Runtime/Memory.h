#ifndef POSTFUSE_RUNTIME_MEMORY_H
#define POSTFUSE_RUNTIME_MEMORY_H

#include "Core/Plan.h"

namespace postfuse::runtime {

/// A copy of `bytes` in AlignedMemory.
SharedBytes copyBytes(std::span<const std::byte> bytes);

/// The contents of a file: mapped if it is a regular one, and otherwise read to
/// its end. Throws Error with the system's reason.
SharedBytes readFile(const std::string &path);
SharedBytes readStandardInput();

} // namespace postfuse::runtime

#endif // POSTFUSE_RUNTIME_MEMORY_H
