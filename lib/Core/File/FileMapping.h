// Literals that lie in a mapped file count as the process's memory only while
// their pages are in use.

#ifndef POSTFUSE_CORE_FILE_FILEMAPPING_H
#define POSTFUSE_CORE_FILE_FILEMAPPING_H

#include "Core/Plan/Plan.h"

namespace postfuse {

/// `mapped`, known from now on to lie in a read-only mapping of a file. So is
/// any part of it that shares the result's owner.
SharedBytes markFileMapped(SharedBytes mapped);

/// A read-only mapping of the first `size` bytes of an open file. Nothing, with
/// the reason in errno, if the system refuses.
std::optional<SharedBytes> mapFile(int descriptor, size_t size);

/// Whether `shared` is known to lie in a mapped file.
bool isFileMapped(const SharedBytes &shared);

/// Gives the pages of `shared` back to the system, if it is known to lie in a
/// mapped file. Its contents stay, and the next read maps them again.
void dropPages(const SharedBytes &shared);

/// The same for each literal of `plan`.
void dropPages(const Plan &plan);

} // namespace postfuse

#endif // POSTFUSE_CORE_FILE_FILEMAPPING_H
