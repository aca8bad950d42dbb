#ifndef POSTFUSE_LOWER_PASSES_TD
#define POSTFUSE_LOWER_PASSES_TD

include "mlir/Pass/PassBase.td"

def LowerPass : Pass<"postfuse-lower", "::mlir::func::FuncOp"> {
  let summary = "Turns each chain of graph ops into a kernel";
  let description = [{
    Each `postfuse.chain`, and each graph op outside one, becomes one kernel: a
    map, a contraction or a reduction. Views and layouts become index maps, and
    elementwise ops expand into scalar primitives. Dynamic extents become
    symbols, with a requirement wherever two extents have to agree.

    Each result of the function is written by a kernel in every call, so an
    argument, a constant or a duplicate that is returned gets a copy.
  }];
  let options = [
    Option<"foldConstants", "fold-constants", "bool", "true",
           "Run the kernels that read only constants once, not in each call">];
}

#endif // POSTFUSE_LOWER_PASSES_TD
