#ifndef POSTFUSE_TOLINALG_PASSES_H
#define POSTFUSE_TOLINALG_PASSES_H

#include "mlir/Pass/Pass.h"

namespace postfuse {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ToLinalg/Passes.h.inc"

} // namespace postfuse

#endif // POSTFUSE_TOLINALG_PASSES_H
