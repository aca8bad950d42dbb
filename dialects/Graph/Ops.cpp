// The generated op classes, and the chain.

#include "Graph/Ops.h"

#include "Graph/Syntax.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;

// The generated definitions name their result types outside the namespace.
using namespace postfuse::graph;
#include "Graph/Interfaces.cpp.inc"

#define GET_OP_CLASSES
#include "Graph/Ops.cpp.inc"

namespace postfuse::graph {

void GraphDialect::registerOperations() {
  addOperations<
#define GET_OP_LIST
#include "Graph/Ops.cpp.inc"
      >();
}

/// Control enters the body once, and what that yields is the results.
void ChainOp::getSuccessorRegions(
    RegionBranchPoint point, SmallVectorImpl<RegionSuccessor> &successors) {
  successors.push_back(point.isParent() ? RegionSuccessor(&getRegion())
                                        : RegionSuccessor(*this, getResults()));
}

/// `--remove-dead-values` yields a `ub.poison` for an unused result, and leaves
/// it to the chain's patterns to make the body valid again.
static LogicalResult eraseDeadOps(ChainOp chain, PatternRewriter &rewriter) {
  bool hasErased = false;
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(*chain.getBody())))
    if (isOpTriviallyDead(&op)) {
      rewriter.eraseOp(&op);
      hasErased = true;
    }
  return success(hasErased);
}

/// Drops the results that nothing uses, or that the body only passes on.
void ChainOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                          MLIRContext * /*context*/) {
  populateRegionBranchOpInterfaceCanonicalizationPatterns(patterns,
                                                          getOperationName());
  patterns.add(eraseDeadOps);
}

LogicalResult ChainOp::verify() {
  Block &body = getRegion().front();
  auto yield = dyn_cast<YieldOp>(body.back());
  if (!yield)
    return emitOpError() << "expected the body to end in postfuse.yield, got "
                         << body.back().getName();
  if (!llvm::equal(yield.getOperandTypes(), getResultTypes()))
    return emitOpError() << "expected the body to yield " << getResultTypes()
                         << ", got " << yield.getOperandTypes();

  for (Operation &op : body)
    if (op.getDialect() != (*this)->getDialect() || isa<ChainOp>(op))
      return emitOpError() << "expected the body to hold only graph ops other "
                              "than chains, got "
                           << op.getName();
  for (Operation &op : body)
    if (isa<ConvolutionOp, PoolOp>(op))
      return emitOpError()
             << "expected the body to hold a window and its sum, got "
             << op.getName();
  auto products = llvm::range_size(body.getOps<InnerProductOp>());
  if (products > 1)
    return emitOpError() << "expected at most one inner product, got "
                         << products;
  return success();
}

} // namespace postfuse::graph
