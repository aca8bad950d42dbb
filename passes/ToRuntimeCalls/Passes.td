#ifndef POSTFUSE_TORUNTIMECALLS_PASSES_TD
#define POSTFUSE_TORUNTIMECALLS_PASSES_TD

include "mlir/Pass/PassBase.td"

def ToRuntimeCallsPass : Pass<"postfuse-to-runtime-calls", "::mlir::ModuleOp"> {
  let summary = "Replaces graph ops with calls into the runtime library";
  let description = [{
    Gathers the graph ops of each block, in any region, into as few *parts* as
    the other ops allow: ops move past host ops that have no side effects, and
    never past one that has. Each part is fused and compiled into a module that
    is embedded as a `memref.global`, and is replaced with a call to a private
    function on tensors, which hands that module to `libpostfuse`.

    Constants, and views of them, are copied into each part that reads them, so
    weights are packed once even if they are defined outside a loop. Only
    upstream dialects remain. Tensors enter and leave a part in row-major order,
    whatever their layout.
  }];
  let options = [
    Option<"target", "target", "std::string", [{"cpu"}],
           "Where the parts run: cpu or vulkan">,
    Option<"threads", "threads", "unsigned", "0",
           "The most threads for one part; 0 for all the cores">,
    Option<"fastMath", "fast-math", "bool", "false",
           "Allow rewrites that change how floats are rounded">,
    Option<"foldConstants", "fold-constants", "bool", "true",
           "Do the work on constants once, not in each call">];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::bufferization::BufferizationDialect",
                           "::mlir::func::FuncDialect",
                           "::mlir::memref::MemRefDialect"];
}

#endif // POSTFUSE_TORUNTIMECALLS_PASSES_TD
