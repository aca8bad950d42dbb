#include "Lower/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace postfuse {

#define GEN_PASS_DEF_LOWERPASS
#include "Lower/Passes.h.inc"

namespace {

struct LowerPass : impl::LowerPassBase<LowerPass> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().emitError("postfuse-lower is not written yet");
    signalPassFailure();
  }
};

} // namespace
} // namespace postfuse
