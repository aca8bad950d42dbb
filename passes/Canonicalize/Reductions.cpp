// Reductions over several axes, which TOSA spells one axis at a time.

#include "Canonicalize/Patterns.h"

#include <algorithm>

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse::canonicalize {
namespace {

/// The reduction of the same kind as `op` that computes `value`, if nothing
/// else reads that.
ReduceOp findAlike(ReduceOp op, Value value) {
  auto inner = value.getDefiningOp<ReduceOp>();
  return inner && inner.getKind() == op.getKind() && inner->hasOneUse()
             ? inner
             : nullptr;
}

/// Whether `op` may take its elements in another order, and rounds no partial
/// result to a narrower type than it works in.
bool mayRegroup(ReduceOp op) {
  if (op.getKind() == ReduceKind::Min || op.getKind() == ReduceKind::Max)
    return true;
  return !holdsFloats(op) ||
         (op.getKind() == ReduceKind::Sum && scalarTypeOf(op).isF32());
}

/// One reduction that does `inner` and then `outer`.
Value createMerged(OpBuilder &builder, ReduceOp inner, ReduceOp outer) {
  SmallVector<int64_t> axes;
  std::ranges::set_union(inner.getAxes(), outer.getAxes(),
                         std::back_inserter(axes));
  remarkMade(outer, "merge-reductions",
             "two reductions of one kind become one over " +
                 Twine(axes.size()) + " axes");
  return ReduceOp::create(builder, outer.getLoc(), outer.getType(),
                          outer.getKind(), inner.getInput(), axes);
}

/// reduce(reduce(x, [2]), [1]) -> reduce(x, [1, 2])
LogicalResult mergeReductions(ReduceOp op, PatternRewriter &rewriter) {
  ReduceOp inner = findAlike(op, op.getInput());
  if (!inner || !mayRegroup(op))
    return failure();
  return replaceResult(rewriter, op, createMerged(rewriter, inner, op));
}

/// reduce max(max(reduce max(x, [2]), c), [1]) -> max(reduce max(x, [1, 2]), c)
LogicalResult mergeAcrossBound(ReduceOp op, PatternRewriter &rewriter) {
  bool isMax = op.getKind() == ReduceKind::Max;
  if (!isMax && op.getKind() != ReduceKind::Min)
    return failure();
  BinaryOp bound =
      findBinary(op.getInput(), isMax ? BinaryKind::Max : BinaryKind::Min);
  // Over an empty axis the bound would not show.
  auto hasElements = [&](int64_t axis) {
    return shapeOf(op.getInput())[axis] > 0;
  };
  if (!bound || !bound->hasOneUse() || !shapeOf(bound.getRhs()).empty() ||
      !llvm::all_of(op.getAxes(), hasElements))
    return failure();
  ReduceOp inner = findAlike(op, bound.getLhs());
  if (!inner || scalarTypeOf(inner) != scalarTypeOf(op))
    return failure();
  Value merged = createMerged(rewriter, inner, op);
  auto moved = cast<BinaryOp>(rewriter.clone(*bound));
  moved.getLhsMutable().assign(merged);
  moved.getResult().setType(op.getType());
  return replaceResult(rewriter, op, moved);
}

} // namespace

void populateReductionPatterns(RewritePatternSet &patterns) {
  addPattern(patterns, "merge-reductions", mergeReductions);
  addPattern(patterns, "merge-reductions", mergeAcrossBound);
}

} // namespace postfuse::canonicalize
