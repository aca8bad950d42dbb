// The way from graph ops among a host's ops to calls into the runtime.

#ifndef POSTFUSE_TORUNTIMECALLS_PASSES_H
#define POSTFUSE_TORUNTIMECALLS_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace postfuse {

#define GEN_PASS_DECL
#include "ToRuntimeCalls/Passes.h.inc"

/// Turns a module with one function of graph ops into the bytes that stand for
/// it in the host's program. Throws Error.
using PartEncoder = std::function<std::string(
    mlir::OwningOpRef<mlir::ModuleOp>, const ToRuntimeCallsPassOptions &)>;

/// The compiler is built on the passes, so its part in this one is `encoder`.
std::unique_ptr<mlir::Pass>
createToRuntimeCallsPass(PartEncoder encoder,
                         const ToRuntimeCallsPassOptions &options = {});

} // namespace postfuse

#endif // POSTFUSE_TORUNTIMECALLS_PASSES_H
