#include "Fuse/Policy.h"

#include "Analysis/GraphOps.h"
#include "Expand/Elementwise.h"
#include "Graph/Functions.h"
#include "Graph/Tensors.h"

using namespace mlir;

namespace postfuse::fuse {

using namespace graph;

/// The simple ops that may be repeated for each element that their result is
/// broadcast to: enough to combine the scales and zero points of a layer.
constexpr int mostRepeatedOps = 8;

bool scatters(Operation *op) {
  if (isa<ShuffleOp, TransposeOp>(op))
    return true;
  return isa<ReorderOp>(op) && isView(op);
}

/// Whether `op` takes a few instructions, and no polynomial or long division.
static bool isSimple(Operation *op) {
  if (auto binary = dyn_cast<BinaryOp>(op)) {
    BinaryKind kind = binary.getKind();
    return !isApproximated(kind) && kind != BinaryKind::Rem &&
           (kind != BinaryKind::Div || isFloat(elementTypeOf(binary)));
  }
  auto eltwise = dyn_cast<EltwiseOp>(op);
  return !eltwise || expansionOf(eltwise.getAlgorithm()) != Expansion::Long;
}

std::optional<StringRef>
findReasonToStoreParts(ConcatOp op, function_ref<bool(Value)> isCostly) {
  // A shared kernel computes every part for every element.
  constexpr size_t mostParts = 4;
  // Up to here that costs less than launching a kernel for each.
  constexpr int64_t fewElements = 4096;
  if (op.getInputs().size() > mostParts)
    return "it has too many parts to compute each for every element";
  if (llvm::any_of(op.getInputs(), isCostly))
    return "a part comes from a product, a reduction or a gather";
  RankedTensorType type = tensorTypeOf(op);
  if (type.hasStaticShape() && type.getNumElements() <= fewElements)
    return std::nullopt;
  auto canFuse = [](Operation *user) {
    // A reshape that is stored would otherwise be a copy.
    if (isa<ReshapeOp>(user))
      return llvm::none_of(user->getUsers(), isGraphOp);
    return isElementwise(user) || isa<ReduceOp>(user);
  };
  if (!llvm::all_of(op->getUsers(), canFuse))
    return "its result is large, and has to be in memory anyway";
  return std::nullopt;
}

/// Whether `left` has at most the elements of `right`, where both have some.
static bool isNoLarger(const Shape &left, const Shape &right) {
  Shape extents = left;
  llvm::append_range(extents, right);
  return product(left).isAtMost(product(right), extents);
}

/// Whether loops outside of those that `node` moves along visit it many times.
static bool isRevisited(const Node &node, const Shape &loops) {
  constexpr int64_t manyVisits = 16;
  int64_t visits = 1;
  for (auto [axis, extent] : llvm::enumerate(loops)) {
    if (node.flat.uses(axis))
      return visits >= manyVisits;
    if (extent.isConstant())
      visits = std::min(visits * std::min(extent.constant(), manyVisits),
                        manyVisits);
  }
  return false;
}

Legality checkRepeatedWork(const Placement &placement,
                           ArrayRef<Operation *> ops) {
  const Shape &loops = placement.anchorPosition().shape;
  int repeated = 0;
  for (Operation *op : ops) {
    Value result = op->getResult(0);
    if (placement.coveringNode(result) || isCheapToRedo(op) ||
        isNoLarger(loops, placement.indexing().shapeOf(result)))
      continue;
    if (!isSimple(op))
      return decline("it would repeat ", describe(op),
                     " for each element that it is broadcast to");
    // An index is computed once for a row that it picks.
    const auto &nodes = placement.nodesOf(result);
    if (llvm::all_of(nodes, std::mem_fn(&Node::isIndex))) {
      if (llvm::any_of(nodes, [&](const Node *node) {
            return isRevisited(*node, loops);
          }))
        return decline("it would compute the same indices many times");
      continue;
    }
    if (++repeated > mostRepeatedOps)
      return decline("it would repeat more than ", mostRepeatedOps,
                     " ops for each element that they are broadcast to");
  }
  return {};
}

static bool isSlicedAndUsedWhole(Value tensor) {
  return llvm::any_of(tensor.getUsers(), llvm::IsaPred<SliceOp>) &&
         !llvm::all_of(tensor.getUsers(), llvm::IsaPred<SliceOp>);
}

bool belongsWithReduction(Operation *op) {
  return isElementwise(op) && isSimple(op) && op->getNumOperands() == 1 &&
         op->hasOneUse() && isa<ReduceOp>(*op->user_begin()) &&
         !op->getOperand(0).hasOneUse();
}

Legality checkDiscardedWork(const Placement &placement,
                            ArrayRef<Operation *> ops) {
  for (Operation *op : ops) {
    auto slice = dyn_cast<SliceOp>(op);
    const Node *node = slice ? placement.coveringNode(slice) : nullptr;
    if (!node || !node->pushedFrom)
      continue;
    Value part = slice;
    while (part.hasOneUse() && isa<ReshapeOp, SliceOp>(*part.user_begin()))
      part = part.user_begin()->getResult(0);
    if (isSlicedAndUsedWhole(slice.getInput()) || isSlicedAndUsedWhole(part))
      return decline(
          "it needs only a slice of a tensor that others need whole");
    // A kernel computes all its ops at each index, and only guards the stores.
    if (const auto *costly = llvm::find_if_not(ops, isSimple);
        costly != ops.end() && !slice.getInput().hasOneUse())
      return decline("it would compute ", describe(*costly),
                     " for the other slices too");
  }
  return {};
}

} // namespace postfuse::fuse
