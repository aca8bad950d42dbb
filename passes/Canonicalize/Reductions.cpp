// Reductions over several axes, which TOSA spells one axis at a time.

#include "Canonicalize/Matchers.h"
#include "Canonicalize/Rules.h"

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
Value createMerged(Rewriter &rewriter, ReduceOp inner, ReduceOp outer) {
  SmallVector<int64_t> axes;
  std::ranges::set_union(inner.getAxes(), outer.getAxes(),
                         std::back_inserter(axes));
  return rewriter.made("merge-reductions",
                       "two reductions of one kind become one over " +
                           Twine(axes.size()) + " axes",
                       ReduceOp::create(rewriter, outer.getType(),
                                        outer.getKind(), inner.getInput(),
                                        axes));
}

/// reduce(reduce(x, [2]), [1]) -> reduce(x, [1, 2])
Value mergeReductions(ReduceOp op, Rewriter &rewriter) {
  ReduceOp inner = findAlike(op, op.getInput());
  return inner && mayRegroup(op) ? createMerged(rewriter, inner, op) : Value();
}

/// reduce max(max(reduce max(x, [2]), c), [1]) -> max(reduce max(x, [1, 2]), c)
Value mergeAcrossBound(ReduceOp op, Rewriter &rewriter) {
  bool isMax = op.getKind() == ReduceKind::Max;
  if (!isMax && op.getKind() != ReduceKind::Min)
    return {};
  BinaryOp bound =
      findBinary(op.getInput(), isMax ? BinaryKind::Max : BinaryKind::Min);
  // Over an empty axis the bound would not show.
  auto hasElements = [&](int64_t axis) {
    return shapeOf(op.getInput())[axis] > 0;
  };
  if (!bound || !bound->hasOneUse() || !shapeOf(bound.getRhs()).empty() ||
      !llvm::all_of(op.getAxes(), hasElements))
    return {};
  ReduceOp inner = findAlike(op, bound.getLhs());
  if (!inner || scalarTypeOf(inner) != scalarTypeOf(op))
    return {};
  Value merged = createMerged(rewriter, inner, op);
  auto moved = cast<BinaryOp>(rewriter.clone(*bound));
  moved.getLhsMutable().assign(merged);
  moved.getResult().setType(op.getType());
  return moved;
}

} // namespace

void addReductionRules(RuleSet &rules) {
  rules.add(mergeReductions);
  rules.add(mergeAcrossBound);
}

} // namespace postfuse::canonicalize
