#ifndef POSTFUSE_CORE_FILE_READFILE_H
#define POSTFUSE_CORE_FILE_READFILE_H

#include "Core/File/Snapshot.h"

namespace postfuse {

/// The contents of a file: mapped if it is a regular one, and otherwise read to
/// its end. Throws Error with the system's reason.
SharedBytes readFile(const std::string &path);
SharedBytes readStandardInput();

/// The contents of a file, to keep: they do not depend on what becomes of it.
/// Also throws Error if it is written while it is read.
SharedBytes snapshotFile(const std::string &path);

} // namespace postfuse

#endif // POSTFUSE_CORE_FILE_READFILE_H
