#ifndef POSTFUSE_TOSPIRV_PASSES_TD
#define POSTFUSE_TOSPIRV_PASSES_TD

include "mlir/Pass/PassBase.td"

def ToSPIRVPass : Pass<"postfuse-to-spirv", "::mlir::ModuleOp"> {
  let summary = "Generate Vulkan compute shaders from kernels";
  let description = [{
    Appends a `spirv.module` for each variant of each kernel, named after the
    function, the kernel's position in it and the variant, as in
    `@main_0_matrix_16x16x16_128x128x8`. The kernels stay as they are.

    | Kernel | Variants, in the order in which the runtime tries them |
    | --- | --- |
    | map | `map`, or `transpose` if an operand has to be turned |
    | reduce | `reduce_rows` or `reduce_columns` |
    | contraction | `few_rows`; `matrix` for each cooperative-matrix shape; `tiled` |

    Where extents are dynamic, the first variants assume that they are small
    enough for 32-bit offsets and keep 16-byte accesses aligned. Variants that
    end in `_unaligned` and `_wide` follow, which do not.
  }];
  let dependentDialects = ["::mlir::spirv::SPIRVDialect"];
  let options = [
    Option<"variant", "variant", "std::string", /*default=*/"",
           "Keep only the variants whose name starts with this">,
  ];
}

#endif // POSTFUSE_TOSPIRV_PASSES_TD
