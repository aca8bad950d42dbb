// A mapping follows its file: it changes when the file is written, and faults
// when the file is cut. What a model keeps is therefore a snapshot.

#ifndef POSTFUSE_CORE_FILE_SNAPSHOT_H
#define POSTFUSE_CORE_FILE_SNAPSHOT_H

#include "Core/Plan/Plan.h"

namespace postfuse {

/// A copy of `bytes` in AlignedMemory.
SharedBytes copyBytes(std::span<const std::byte> bytes);

/// A copy of `original` that nothing can change. A large one is a mapping of a
/// temporary file without a name, so that its pages can be dropped. It lies in
/// memory if there is no room for that.
SharedBytes snapshot(const SharedBytes &original);

/// The same for a mapping of the whole file `descriptor`. The system copies
/// from file to file twice as fast as from a mapping.
SharedBytes snapshot(const SharedBytes &original, int descriptor);

} // namespace postfuse

#endif // POSTFUSE_CORE_FILE_SNAPSHOT_H
