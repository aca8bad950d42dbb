#ifndef POSTFUSE_CORE_FILE_METADATA_H
#define POSTFUSE_CORE_FILE_METADATA_H

#include "Core/Plan/Module.h"

namespace postfuse {

/// `module` as a FlatBuffer of Metadata.fbs. Of a literal it holds only the
/// place among the constants; `literalOffsets` has an entry for each buffer.
std::vector<std::byte> encodeMetadata(const Module &module,
                                      std::span<const uint64_t> literalOffsets);

/// The inverse; literals point into `constants`. `metadata` is aligned to 8
/// bytes. Throws Error if it is malformed, but does not validate the plan.
Module decodeMetadata(std::span<const std::byte> metadata,
                      const SharedBytes &constants);

} // namespace postfuse

#endif // POSTFUSE_CORE_FILE_METADATA_H
