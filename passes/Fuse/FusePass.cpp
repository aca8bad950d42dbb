#include "Fuse/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace postfuse {

#define GEN_PASS_DEF_FUSEPASS
#include "Fuse/Passes.h.inc"

namespace {

struct FusePass : impl::FusePassBase<FusePass> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().emitError("postfuse-fuse is not written yet");
    signalPassFailure();
  }
};

} // namespace
} // namespace postfuse
