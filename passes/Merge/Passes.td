#ifndef POSTFUSE_MERGE_PASSES_TD
#define POSTFUSE_MERGE_PASSES_TD

include "mlir/Pass/PassBase.td"

def MergeProductsPass : Pass<"postfuse-merge-products"> {
  let summary = "Makes one inner product of several that share their source";
  let description = [{
    Products of one source by constant weights, such as a transformer's queries,
    keys and values, become one product by the concatenated weights, which are
    joined once. Post-ops that they have in common are merged too, and each
    result is a slice that its readers take in place.

    That pays if it saves kernels. So a product stays apart, with a remark, if
    its kernel would take in post-ops that the others lack. The gate and the up
    projection of a gated layer are such a pair: they are two kernels either
    way, and apart they write a third less.
  }];
  let dependentDialects = ["::postfuse::graph::GraphDialect"];
}

#endif // POSTFUSE_MERGE_PASSES_TD
