#ifndef POSTFUSE_RUN_MIXEDDRIVER_H
#define POSTFUSE_RUN_MIXEDDRIVER_H

#include "Support/Frontend.h"

namespace postfuse::tools {

/// As `drive`, for an entry that has host ops or the host's types.
void driveMixed(const ImportedFile &file, const CommandLine &line);

} // namespace postfuse::tools

#endif // POSTFUSE_RUN_MIXEDDRIVER_H
