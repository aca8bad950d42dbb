#ifndef POSTFUSE_FUSE_PASSES_TD
#define POSTFUSE_FUSE_PASSES_TD

include "mlir/Pass/PassBase.td"

def FusePass : Pass<"postfuse-fuse"> {
  let summary = "Groups graph ops into chains that each run as one kernel";
  let description = [{
    An op joins the chain of its producer if it can be computed in that chain's
    loops. A view after an inner product goes into its stores; views, exact
    widenings and a dequantization before it go into its loads. Reductions over
    the same axes share a chain with their producers and consumers. A view of a
    tensor that is in memory anyway is copied into each chain that reads it.

    A gather joins its indices and its consumers, and reads its data through
    views and a dequantization. A concat of a few elementwise parts is computed
    in one chain; any other stands alone, for its parts' kernels to fill.

    An inner product that no one kernel can express is taken apart first. Where
    its integer zero points vary in groups along a summed axis, a second, small
    product of the groups' sums corrects for them.

    Two ops stay apart if fusing them would repeat work, would make a cycle, or
    leaves no loops that can index both. Each decision is a remark with its
    reason.
  }];
  let options = [
    Option<"foldConstants", "fold-constants", "bool", "true",
           "Keep work on constants out of the chains that run in each call">];
}

#endif // POSTFUSE_FUSE_PASSES_TD
