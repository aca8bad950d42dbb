#include "ToSPIRV/Passes.h"

#include "mlir/IR/BuiltinOps.h"

namespace postfuse {

#define GEN_PASS_DEF_TOSPIRVPASS
#include "ToSPIRV/Passes.h.inc"

namespace {
struct ToSPIRVPass : impl::ToSPIRVPassBase<ToSPIRVPass> {
  using Base::Base;
  void runOnOperation() override {
    getOperation().emitError("there is no shader generator yet");
    signalPassFailure();
  }
};
} // namespace
} // namespace postfuse
