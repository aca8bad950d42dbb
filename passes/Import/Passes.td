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
    | An indexing map | `slice`, `window`, `transpose` and `reshape`; `gather` if it divides or takes a diagonal |
    | A scalar op in a linalg body | The same op on tensors, which broadcast; a scalar has rank 0 |
    | `linalg.index`, `tensor.generate` | `iota` |
    | A sum of products, a 1x1 convolution | `inner_product` on the narrow operands, with `outs` as its bias |
    | Another convolution, named or generic | `convolution` |
    | A pooling | `pool` from TOSA; `window` and `reduce` from linalg |
    | argmax, argmin | `reduce`, `iota` and `select`, with the same ties and the same NaN |
    | Another reduction | `reduce`, combined with `outs` |
    | `linalg.pack`, `linalg.unpack` | `pad` or `slice`, `reshape` and `transpose` |
    | `tensor.extract`, `tensor.extract_slice`, `tensor.gather`, `tosa.gather`, `tosa.table` | `slice` or `window` for indices that move in even steps, `dynamic_slice` for an offset that arguments give, and `gather` for the rest |
    | `tensor.scatter`, `tosa.scatter` | `scatter` |
    | `scan`, if it is inclusive, and `scatter` of torch-mlir's `tm_tensor` and IREE's `iree_linalg_ext` | `scan`, `scatter` |
    | `tosa.resize` | A `gather` for each axis and neighbour |
    | A dynamic TOSA axis that is not known to equal the other operands' | A `gather` or a `broadcast` that repeats it if it is 1 |
    | `tensor.concat`, `tosa.concat` | `concat` |
    | `tensor.insert_slice` | `concat` or `pad` where it spells one, `update` at an offset that arguments give, and otherwise `select` |
    | A load of an `ml_program.global` that never changes | Its value, as a constant |
    | `scf.for`, `scf.while`, `scf.if` | The same ops, [in a form](control-flow.md) that a module runs |
    | `tosa.rescale`, `tosa.apply_scale` | `fixed_point_multiply` |
    | `math.fma` | `fma`, which is `fast` with `contract`; in a sum, a multiply and an add |

    An index out of bounds fails the call: each one that is not known to be in
    range goes through a `check`. So does the value that a `cf.assert` in the
    body of an op tests.

    Extents that are computed in `i64`, with `select` or in small tensors become
    index arithmetic, and those that are equal as polynomials become one value.
    A `cf.assert` that is known to hold is dropped, and so is the
    `select(n == 1, 0, i)` of a broadcast where `i` counts to `n`.

    An `i32` zero point that is subtracted from 8-bit integers, which a product
    then sums in `i64`, goes through a `check` that the subtraction cannot wrap.

    A mean, a softmax or a norm of narrow floats, in any dialect and however it
    is spelled out, is computed in `f32` and rounded once.

    An op is translated whole or not at all. One that has no exact translation,
    such as `math.exp` on `f64` or any on buffers, stays as it is, and a missed remark
    gives the reason.
  }];
  let options = [
    Option<"noHost", "no-host", "bool", "false",
           "Have each call check that loops and branches keep their extents, "
           "where only a host could run those that do not">];
  let dependentDialects = ["::postfuse::graph::GraphDialect",
                           "::mlir::arith::ArithDialect",
                           "::mlir::cf::ControlFlowDialect",
                           "::mlir::tensor::TensorDialect"];
}

#endif // POSTFUSE_IMPORT_PASSES_TD
