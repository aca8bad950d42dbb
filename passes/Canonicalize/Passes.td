#ifndef POSTFUSE_CANONICALIZE_PASSES_TD
#define POSTFUSE_CANONICALIZE_PASSES_TD

include "mlir/Pass/PassBase.td"

class GraphRewritePass<string name> : Pass<name> {
  let dependentDialects = ["::postfuse::graph::GraphDialect",
                           "::mlir::arith::ArithDialect"];
}

def SimplifyPass : GraphRewritePass<"postfuse-simplify"> {
  let summary = "Removes ops that do nothing";
  let description = [{
    Drops `x * 1`, `x + -0.0` and their like, makes broadcasts implicit, turns a
    shift by a splat into a shift by a number, merges neighbouring reshapes,
    transposes and conversions, and cancels inverse reorders and shuffles. Equal
    graph ops become one, and unused ones are removed.
  }];
}

def RaisePass : GraphRewritePass<"postfuse-raise"> {
  let summary = "Gives spelled-out idioms their names";
  let description = [{
    Recognises ReLU and its relatives, clip, GELU, logistic, SiLU, softplus,
    mish, saturating conversions, dequantization, rounding shifts, fixed-point
    requantization, channel shuffles, and reductions that go one axis at a time.
    An activation recognised from its formula is computed within its documented
    error, and a float sum may change its order. Every other rewrite keeps all
    bits, and is declined with a remark where it would not.
  }];
}

def FoldIntoProductsPass : GraphRewritePass<"postfuse-fold-into-products"> {
  let summary = "Moves the preparation of operands into inner products";
  let description = [{
    An inner product takes over the transposes, batch broadcasts, exact
    widenings, zero points and dequantizations of its operands, so that it reads
    them as they are stored.

    A dequantization that rounds to a narrow float becomes one `reorder` before
    the product instead.
  }];
}

def ShiftToLinearPass : GraphRewritePass<"postfuse-shift-to-linear"> {
  let summary = "Turns shifts into `eltwise linear` where that is exact";
  let description = [{
    A linear on integers works in `f32` and rounds to even. With the right offset
    it equals a shift by `n`, from 1 to 23, within a range:

    | Shift | alpha | beta | Exact while |
    | --- | --- | --- | --- |
    | right, `floor` | 2^-n | 2^-(n+1) - 1/2 | abs(x) <= 2^23 - 2^(n-1) |
    | right, `half_up` | 2^-n | 2^-(n+1) | abs(x) <= 2^23 - 2^(n-1) |
    | right, `half_even` | 2^-n | 0 | abs(x) <= 2^24 |
    | left, any `n` | 2^n | 0 | abs(x) <= 2^24, and the result does not wrap |

    The rewrite is made if each end of the input's range is either proved to lie
    within that bound, or is cut off by a later clamp. A shift of floats always
    becomes a linear. Any other shift stays, and a remark gives the range found
    and the range needed.
  }];
  let options = [
    Option<"force", "force", "bool", "false",
           "Assume that inputs lie within the exact range">];
}

def FoldLinearsPass : GraphRewritePass<"postfuse-fold-linears"> {
  let summary = "Turns arithmetic with splats into linears, and merges them";
  let description = [{
    A float multiply, add or subtract by a splat, or a division by a power of
    two, becomes an `eltwise linear`. Two linears in a row become one if that
    keeps every bit, as it does for a multiply and then an add in `f32`, or if
    both are `fast`.
  }];
  let options = [
    Option<"fastMath", "fast-math", "bool", "false",
           "Mark every float linear `fast`">];
}

#endif // POSTFUSE_CANONICALIZE_PASSES_TD
