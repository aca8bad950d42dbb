#include "Passes.h"

#include <postfuse/Graph/Ops.h>
#include <postfuse/Patterns.h>

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace postfuse::graph;

namespace {

/// eltwise relu %x  ->  eltwise clip %x alpha 0 beta cap
struct CapRelu : OpRewritePattern<EltwiseOp> {
  CapRelu(MLIRContext *context, float cap)
      : OpRewritePattern(context), cap(cap) {}

  LogicalResult matchAndRewrite(EltwiseOp op,
                                PatternRewriter &rewriter) const override {
    if (op.getAlgorithm() != Algorithm::Relu || !op.getAlpha().isZero())
      return rewriter.notifyMatchFailure(op, "not a plain ReLU");
    auto clip = EltwiseOp::create(rewriter, op.getLoc(), Algorithm::Clip,
                                  op.getInput(), 0.0f, cap);
    // The result may have a layout of its own.
    clip.getResult().setType(op.getType());
    rewriter.replaceOp(op, clip);
    return success();
  }

  float cap;
};

LogicalResult apply(Operation *root, RewritePatternSet patterns,
                    postfuse::RewriteListener &listener) {
  GreedyRewriteConfig config;
  config.setUseTopDownTraversal().setListener(&listener);
  if (failed(applyPatternsGreedily(root, std::move(patterns), config)))
    return root->emitError("the patterns do not converge");
  return listener.status();
}

struct CapActivations : PassWrapper<CapActivations, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CapActivations)

  explicit CapActivations(float cap) : cap(cap) {}

  void runOnOperation() override {
    postfuse::RewriteListener listener;
    RewritePatternSet patterns(&getContext());
    postfuse::populateSimplificationPatterns(patterns);
    postfuse::populateRaisingPatterns(patterns, listener);
    patterns.add<CapRelu>(&getContext(), cap);
    if (failed(apply(getOperation(), std::move(patterns), listener)))
      signalPassFailure();
  }

  float cap;
};

bool mayFuse(OpOperand *operand) {
  auto user = dyn_cast<EltwiseOp>(operand->getOwner());
  return !user || user.getAlgorithm() != Algorithm::Clip;
}

struct FuseAroundCaps : PassWrapper<FuseAroundCaps, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(FuseAroundCaps)

  void runOnOperation() override {
    postfuse::RewriteListener listener;
    RewritePatternSet patterns(&getContext());
    postfuse::populateDecompositionPatterns(patterns);
    postfuse::populateFusionPatterns(patterns, listener, mayFuse);
    if (failed(apply(getOperation(), std::move(patterns), listener)))
      signalPassFailure();
  }
};

} // namespace

std::unique_ptr<Pass> createCapActivationsPass(float cap) {
  return std::make_unique<CapActivations>(cap);
}

std::unique_ptr<Pass> createFuseAroundCapsPass() {
  return std::make_unique<FuseAroundCaps>();
}
