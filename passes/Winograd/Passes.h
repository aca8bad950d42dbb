#ifndef POSTFUSE_WINOGRAD_PASSES_H
#define POSTFUSE_WINOGRAD_PASSES_H

#include "mlir/Pass/Pass.h"

namespace postfuse {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Winograd/Passes.h.inc"

} // namespace postfuse

#endif // POSTFUSE_WINOGRAD_PASSES_H
