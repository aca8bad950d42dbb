#include "Fuse/Passes.h"

#include "Analysis/Functions.h"
#include "Decompose/Prepare.h"
#include "Fuse/Invariants.h"
#include "Rewrite/Pattern.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace postfuse {

#define GEN_PASS_DEF_FUSEPASS
#include "Fuse/Passes.h.inc"

namespace {

struct FusePass : impl::FusePassBase<FusePass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect, graph::GraphDialect,
                    tensor::TensorDialect>();
  }

  void runOnOperation() override {
    auto fuse = [&](FunctionOpInterface function) {
      prepare(function);
      if (fuse::moveInvariants(function)) {
        IRRewriter rewriter(function.getContext());
        eraseDeadOps(rewriter, function);
      }
      return applyPatterns(function, [&](auto &patterns, auto &listener) {
        populateFusionPatterns(patterns, listener, {}, foldConstants);
      });
    };
    if (failed(transformFunctions(getOperation(), fuse)))
      signalPassFailure();
  }
};

} // namespace
} // namespace postfuse
