#ifndef POSTFUSE_CORE_FILE_READFILE_H
#define POSTFUSE_CORE_FILE_READFILE_H

#include "Core/Plan/Plan.h"

namespace postfuse {

/// A copy of `bytes` in AlignedMemory.
SharedBytes copyBytes(std::span<const std::byte> bytes);

/// The contents of a file: mapped if it is a regular one, and otherwise read to
/// its end. Throws Error with the system's reason.
SharedBytes readFile(const std::string &path);
SharedBytes readStandardInput();

} // namespace postfuse

#endif // POSTFUSE_CORE_FILE_READFILE_H
