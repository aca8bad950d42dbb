#ifndef POSTFUSE_FUSE_PASSES_H
#define POSTFUSE_FUSE_PASSES_H

#include "mlir/Pass/Pass.h"

namespace postfuse {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Fuse/Passes.h.inc"

} // namespace postfuse

#endif // POSTFUSE_FUSE_PASSES_H
