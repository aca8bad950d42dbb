#include "Import/Passes.h"

#include "Graph/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace postfuse {

#define GEN_PASS_DEF_IMPORTPASS
#include "Import/Passes.h.inc"

namespace {
struct ImportPass : impl::ImportPassBase<ImportPass> {
  void runOnOperation() override {}
};
} // namespace
} // namespace postfuse
