// Fusion as two rewrites. The first asks the grouping analysis which ops share
// a kernel, and puts those next to each other. The second absorbs them in a
// chain.

#include "Analysis/Constants.h"
#include "Analysis/Functions.h"
#include "Decompose/Prepare.h"
#include "Fuse/Grouping.h"
#include "Rewrite/Pattern.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace postfuse {

using namespace graph;
using State = RewriteListener::State;

/// Makes `block` hold `units`, one after the other. An op may be in several, so
/// all are copied before any is replaced.
static void arrange(PatternRewriter &rewriter, Block &block,
                    ArrayRef<fuse::Unit> units, State &state) {
  SmallVector<Operation *> originals =
      llvm::filter_to_vector(llvm::make_pointer_range(block), isGraphOp);
  SmallVector<std::pair<Operation *, Operation *>> replacements;
  rewriter.setInsertionPointToEnd(&block);
  for (const fuse::Unit &unit : units) {
    if (!isGraphOp(unit.ops.front())) {
      rewriter.moveOpBefore(unit.ops.front(), &block, block.end());
      continue;
    }
    IRMapping copies;
    ++state.groupCount;
    for (Operation *op : unit.ops)
      if (Operation *copy = rewriter.clone(*op, copies); unit.needsChain)
        state.groups[copy] = state.groupCount;
    for (Operation *op : unit.owned)
      replacements.emplace_back(op, copies.lookup(op));
  }
  for (auto [original, copy] : replacements)
    rewriter.replaceAllOpUsesWith(original, copy);
  for (Operation *op : llvm::reverse(originals))
    rewriter.eraseOp(op);
}

///   v = transpose x          p = inner_product a, b   \ one group
///   p = inner_product a, b   v = transpose x          |
///   q = exp v           ->   s = add p, v             /
///   s = add p, v             w = transpose x          \ another
///                            q = exp w                /
static LogicalResult groupFunction(FunctionOpInterface function,
                                   PatternRewriter &rewriter, State &state,
                                   const FusionControl &control,
                                   bool foldConstants) {
  forwardExtents(rewriter, function);
  std::optional<ShapeAnalysis> shapes = ShapeAnalysis::run(function);
  if (!shapes)
    return failure();
  DenseSet<Operation *> constantWork;
  if (foldConstants)
    constantWork = findConstantWork(function);

  // The analyses know the original ops, so every block is grouped first.
  SmallVector<Block *> blocks;
  function.walk([&](Block *block) {
    if (!isa<ChainOp>(block->getParentOp()) &&
        llvm::any_of(llvm::make_pointer_range(*block), isGraphOp))
      blocks.push_back(block);
  });
  auto units = llvm::map_to_vector(blocks, [&](Block *block) {
    return fuse::groupOps(*block, *shapes, constantWork, control);
  });
  for (auto [block, unitsOfBlock] : llvm::zip(blocks, units))
    arrange(rewriter, *block, unitsOfBlock, state);
  return success();
}

///   p = inner_product a, b        s = chain {
///   s = add p, c             ->     p = inner_product a, b
///                                   t = add p, c
///                                   yield t
///                                 }
///
/// It takes only neighbours, so it is right whatever other patterns have done
/// since the grouping.
static LogicalResult absorbIntoChain(Operation *op, PatternRewriter &rewriter,
                                     State &state) {
  unsigned group = state.groups.lookup(op);
  if (group == 0)
    return failure();
  while (state.groups.lookup(op->getPrevNode()) == group)
    op = op->getPrevNode();
  SetVector<Operation *> members;
  for (; state.groups.lookup(op) == group; op = op->getNextNode())
    members.insert(op);

  auto leavesChain = [&](OpOperand &use) {
    return !members.contains(use.getOwner());
  };
  SmallVector<Value> outputs;
  for (Operation *member : members)
    for (Value result : member->getResults())
      if (llvm::any_of(result.getUses(), leavesChain))
        outputs.push_back(result);

  Location location = members.back()->getLoc();
  rewriter.setInsertionPointAfter(members.back());
  auto chain =
      ChainOp::create(rewriter, location, ValueRange(outputs).getTypes());
  rewriter.replaceUsesWithIf(outputs, chain.getResults(), leavesChain);
  rewriter.createBlock(&chain.getRegion());
  Operation *yield = YieldOp::create(rewriter, location, outputs);
  for (Operation *member : members) {
    state.groups.erase(member);
    rewriter.moveOpBefore(member, yield);
  }
  return success();
}

void populateFusionPatterns(RewritePatternSet &patterns,
                            RewriteListener &listener, FusionControl control,
                            bool foldConstants) {
  State &state = listener.state();
  auto groupAtEnd = [&state, control = std::move(control), foldConstants](
                        Operation *op,
                        PatternRewriter &rewriter) -> LogicalResult {
    auto function = dyn_cast<FunctionOpInterface>(op->getParentOp());
    if (!function || op != &function.getBlocks().back().back() ||
        !state.groupedFunctions.insert(function).second)
      return failure();
    if (state.root != op) {
      state.hasFailed = true;
      return function.emitError(
          "expected the greedy driver to have the listener that "
          "populateFusionPatterns was given");
    }
    state.hasFailed |= failed(transformFunctions(function, [&](auto) {
      return groupFunction(function, rewriter, state, control, foldConstants);
    }));
    return success();
  };
  addPattern(patterns, "group-ops", /*root=*/"", /*benefit=*/0, groupAtEnd);
  addPattern(patterns, "fuse", /*root=*/"", /*benefit=*/0,
             [&state](Operation *op, PatternRewriter &rewriter) {
               return absorbIntoChain(op, rewriter, state);
             });
}

} // namespace postfuse
