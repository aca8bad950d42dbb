#include "CapActivations.h"

#include <postfuse/Graph/Ops.h>

#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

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

struct CapActivations : PassWrapper<CapActivations, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CapActivations)

  explicit CapActivations(float cap) : cap(cap) {}

  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add<CapRelu>(&getContext(), cap);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }

  float cap;
};

} // namespace

std::unique_ptr<Pass> createCapActivationsPass(float cap) {
  return std::make_unique<CapActivations>(cap);
}
