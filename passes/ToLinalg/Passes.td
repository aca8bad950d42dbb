#ifndef POSTFUSE_TOLINALG_PASSES_TD
#define POSTFUSE_TOLINALG_PASSES_TD

include "mlir/Pass/PassBase.td"

def ToLinalgPass : Pass<"postfuse-to-linalg", "::mlir::ModuleOp"> {
  let summary = "Lowers graph ops to linalg on tensors, and keeps their fusion";
  let description = [{
    For a host with a back end of its own. Each `postfuse.chain`, and each graph
    op outside one, is lowered by itself, so run `--postfuse-optimize` first.

    | In a chain | Becomes |
    | --- | --- |
    | Elementwise ops | One `linalg.generic` for the results of each shape, and one for each laid-out result of the function |
    | An inner product | A contraction into `f32`, `i32` or `i64`, which also dequantizes. Its bias and scales join the post-ops |
    | Reductions | One generic for those that are over the same axes and do not depend on each other, with their producers inside |
    | Broadcasts, transpositions | Indexing maps, whose results are only loops and zeros |
    | Reshapes, shuffles, slices, grouped scales, blocks | The same, on `tensor.expand_shape` and `tensor.extract_slice`, with loops split where static extents divide; otherwise `tensor.extract` |
    | Pads, gathers | `tensor.extract`; in an `scf.if` where the tensor may be empty |
    | A concatenation | `tensor.concat` if it is a result; otherwise a choice between its operands |

    A body is the scalar program that the JIT runs, in `arith` and `math`, with
    guards against poison and division by zero. So results have the JIT's bits,
    apart from NaN payloads and the order of float sums. As in linalg, dynamic
    extents that have to agree are not compared. Upstream's `--arith-expand`
    makes `arith.minimumf` and `arith.maximumf` ignore the sign of a zero.

    Unsigned integers become signless, and `i1`, `i4` and `fp8` stay. An op that
    may tell signs apart, such as `tosa.cast`, keeps its types between casts.
    Attributes such as `postfuse.constant` are dropped.

    Inside a function, layouts are dropped. An argument or a result of a
    function becomes the row-major tensor that has its elements in the same
    places, followed by an `index` for each dynamic extent that this hides.
    Padding and gaps are ignored in arguments, and are zeros in results.

    | Type | Becomes |
    | --- | --- |
    | `tensor<2x3x5xf32, #postfuse.tag<"acb">>` | `tensor<2x5x3xf32>` |
    | `tensor<2x19xui8, #postfuse.tag<"aB16b">>` | `tensor<2x2x16xi8>` |
    | `tensor<2x?xf32, #postfuse.tag<"aB16b">>` | `tensor<2x?x16xf32>, index` |
    | `tensor<3x5xf32, #postfuse.strides<8, 1>>` | `tensor<21xf32>` |
  }];
}

#endif // POSTFUSE_TOLINALG_PASSES_TD
