#include "Rewrite/Pattern.h"

#include "Analysis/Functions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace postfuse {
namespace {

class NamedPattern : public RewritePattern {
public:
  using RewritePattern::MatchAnyOpTypeTag;
  using Rewrite = std::function<LogicalResult(Operation *, PatternRewriter &)>;

  template <typename Root>
  NamedPattern(StringRef name, Rewrite rewrite, Root root,
               PatternBenefit benefit, MLIRContext *context)
      : RewritePattern(root, benefit, context), rewrite(std::move(rewrite)) {
    setDebugName(name);
    addDebugLabels(patternLabel);
  }

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    return isa<graph::ChainOp>(op->getParentOp()) ? failure()
                                                  : rewrite(op, rewriter);
  }

private:
  Rewrite rewrite;
};

} // namespace

void addPattern(RewritePatternSet &patterns, StringRef name, StringRef root,
                PatternBenefit benefit, NamedPattern::Rewrite rewrite) {
  auto add = [&](auto kind) {
    patterns.add(std::make_unique<NamedPattern>(
        name, std::move(rewrite), kind, benefit, patterns.getContext()));
  };
  root.empty() ? add(NamedPattern::MatchAnyOpTypeTag()) : add(root);
}

LogicalResult replaceResult(PatternRewriter &rewriter, Operation *op,
                            Value replacement) {
  Type type = op->getResult(0).getType();
  if (replacement.getType() != type) {
    // A graph op that has no use yet is new, and can store in any layout.
    if (replacement.use_empty() && becomesKernel(replacement.getDefiningOp()))
      replacement.setType(type);
    else
      replacement =
          graph::ReorderOp::create(rewriter, op->getLoc(), type, replacement);
  }
  rewriter.replaceOp(op, replacement);
  return success();
}

bool isRewritable(Operation *op) {
  if (isa<arith::ConstantOp>(op))
    return isa<RankedTensorType>(op->getResult(0).getType());
  return isGraphOp(op) && !isa<graph::ChainOp>(op->getParentOp());
}

/// The ops that patterns start from, and those that may lose their last use to
/// one. The driver pops them from the back, so the first op comes last.
static SmallVector<Operation *> collectRoots(FunctionOpInterface function) {
  SmallVector<Operation *> ops = {&function.getBlocks().back().back()};
  function.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (isRewritable(op) ||
        isa<tensor::CastOp, tensor::DimOp, tensor::FromElementsOp>(op))
      ops.push_back(op);
  });
  return ops;
}

LogicalResult applyPatterns(
    Operation *root,
    function_ref<void(RewritePatternSet &, RewriteListener &)> populate) {
  return transformFunctions(root, [&](FunctionOpInterface function) {
    RewriteListener listener;
    RewritePatternSet patterns(function.getContext());
    populate(patterns, listener);
    FrozenRewritePatternSet frozen(std::move(patterns));
    GreedyRewriteConfig config;
    config.setScope(&function.getFunctionBody())
        .setStrictness(GreedyRewriteStrictness::ExistingAndNewOps)
        .enableFolding(false)
        .setListener(&listener);
    // The driver does not revisit an op that a change in place leaves unused.
    for (bool changed = true; changed;)
      if (failed(applyOpPatternsGreedily(collectRoots(function), frozen, config,
                                         &changed)))
        return failure();
    return listener.status();
  });
}

} // namespace postfuse
