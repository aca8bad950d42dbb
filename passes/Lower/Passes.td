#ifndef POSTFUSE_LOWER_PASSES_TD
#define POSTFUSE_LOWER_PASSES_TD

include "mlir/Pass/PassBase.td"

def LowerPass : Pass<"postfuse-lower"> {
  let summary = "Turns each chain of graph ops into a kernel";
  let description = [{
    Each `postfuse.chain`, and each graph op outside one, becomes one kernel: a
    map, a contraction or a reduction. Views and layouts become index maps, and
    elementwise ops expand into scalar primitives. Dynamic extents become
    symbols, with a requirement wherever two extents have to agree.

    A `postfuse.concat` outside a chain is no kernel: those that compute its
    parts store them into its buffer. Only a part that is in memory already is
    copied.

    The function's `postfuse.requires`, a dictionary of affine sets over the
    dynamic extents of its arguments, adds requirements on each call. So does a
    `cf.assert` that compares two extents.

    Each result of the function is written by a kernel in every call, so an
    argument, a constant or a duplicate that is returned gets a copy.
  }];
  let options = [
    Option<"foldConstants", "fold-constants", "bool", "true",
           "Run the kernels that read only constants once, not in each call">];
}

#endif // POSTFUSE_LOWER_PASSES_TD
