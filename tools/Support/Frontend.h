// The part of the tools that needs MLIR.

#ifndef POSTFUSE_SUPPORT_FRONTEND_H
#define POSTFUSE_SUPPORT_FRONTEND_H

#include "Support/Driver.h"

namespace postfuse::tools {

/// Compiles the file that `line` names, as far as its target needs.
Subject compileFile(const CommandLine &line);

} // namespace postfuse::tools

#endif // POSTFUSE_SUPPORT_FRONTEND_H
