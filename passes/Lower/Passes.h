#ifndef POSTFUSE_LOWER_PASSES_H
#define POSTFUSE_LOWER_PASSES_H

#include "mlir/Pass/Pass.h"

namespace postfuse {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Lower/Passes.h.inc"

} // namespace postfuse

#endif // POSTFUSE_LOWER_PASSES_H
