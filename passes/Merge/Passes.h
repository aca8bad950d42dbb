#ifndef POSTFUSE_MERGE_PASSES_H
#define POSTFUSE_MERGE_PASSES_H

#include "mlir/Pass/Pass.h"

namespace postfuse {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Merge/Passes.h.inc"

} // namespace postfuse

#endif // POSTFUSE_MERGE_PASSES_H
