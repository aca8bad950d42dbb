#ifndef POSTFUSE_LAYOUTS_PASSES_TD
#define POSTFUSE_LAYOUTS_PASSES_TD

include "mlir/Pass/PassBase.td"

def ChooseLayoutsPass : Pass<"postfuse-choose-layouts"> {
  let summary = "Lays the tensors around convolutions out with their channels last";
  let description = [{
    The kernels of convolutions and poolings run over the channels innermost.
    This pass follows those axes through the whole graph, in both directions and
    through any op that relates its axes, and gives each tensor on the way a
    layout that has them last. So no reorder stands between two layers.

    ```mlir
    %1 = postfuse.eltwise relu %0
        : tensor<1x64x56x56xf32, #postfuse.tag<"acdb">>
    ```

    Arguments, results, tensors that other dialects use, and tensors that have a
    layout stay as they are. The kernel next to one transposes as it goes.
  }];
  let dependentDialects = ["::postfuse::graph::GraphDialect"];
}

#endif // POSTFUSE_LAYOUTS_PASSES_TD
