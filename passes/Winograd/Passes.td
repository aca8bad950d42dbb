#ifndef POSTFUSE_WINOGRAD_PASSES_TD
#define POSTFUSE_WINOGRAD_PASSES_TD

include "mlir/Pass/PassBase.td"

def WinogradPass : Pass<"postfuse-winograd"> {
  let summary = "Halves the products of convolutions whose window is 3 wide";
  let description = [{
    Applies Winograd's F(4, 3) along the last axis, so that four results take six
    products where they took twelve. The window's other axes may be anything. The
    convolution becomes a transform of its source, an inner product, and a
    transform of the sums, which takes the post-ops.

    It changes how results round, and an infinity or a NaN spreads to the four
    results of its tile. So `--postfuse-optimize` runs it only with `fast-math`.

    It takes an `f32` convolution without groups whose last axis has a static
    extent, and a stride and a dilation of 1. One that has too few channels to
    pay for the transforms, or too few tiles to pay for twice the weights, gets a
    remark and stays.
  }];
  let dependentDialects = ["::postfuse::graph::GraphDialect",
                           "::mlir::arith::ArithDialect",
                           "::mlir::tensor::TensorDialect"];
}

#endif // POSTFUSE_WINOGRAD_PASSES_TD
