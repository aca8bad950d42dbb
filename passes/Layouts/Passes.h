#ifndef POSTFUSE_LAYOUTS_PASSES_H
#define POSTFUSE_LAYOUTS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace postfuse {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Layouts/Passes.h.inc"

} // namespace postfuse

#endif // POSTFUSE_LAYOUTS_PASSES_H
