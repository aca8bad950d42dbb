#ifndef POSTFUSE_IMPORT_PASSES_TD
#define POSTFUSE_IMPORT_PASSES_TD

include "mlir/Pass/PassBase.td"

def ImportPass : Pass<"postfuse-import", "::mlir::ModuleOp"> {
  let summary = "Translates linalg, tensor, arith, math and TOSA to graph ops";
  let description = [{
    Inlines calls to functions that are defined and not recursive, and then
    translates each op on tensors into graph ops that compute the same values.
    Recognising idioms and fusing are left to later passes.

    | From | To |
    | --- | --- |
    | An indexing map | `slice`, `transpose` and `reshape` |
    | A scalar op in a linalg body | The same op on tensors, which broadcast; a scalar has rank 0 |
    | A sum of products | `inner_product` on the narrow operands, with `outs` as its bias |
    | Another reduction | `reduce`, combined with `outs` |
    | `linalg.pack`, `linalg.unpack` | `pad` or `slice`, `reshape` and `transpose` |
    | `tensor.concat`, `tensor.insert_slice` | `pad` and `select` |
    | `tosa.rescale`, `tosa.apply_scale` | `fixed_point_multiply` |

    An op is translated whole or not at all. One that has no exact translation,
    such as a convolution, a gather, or anything on `f64` or on buffers, stays
    as it is, and a missed remark gives the reason.
  }];
  let dependentDialects = ["::postfuse::graph::GraphDialect",
                           "::mlir::arith::ArithDialect",
                           "::mlir::tensor::TensorDialect"];
}

#endif // POSTFUSE_IMPORT_PASSES_TD
