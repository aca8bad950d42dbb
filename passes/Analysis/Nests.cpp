#include "Analysis/Nests.h"

#include "Analysis/GraphOps.h"
#include "Graph/Tensors.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;

namespace postfuse {

using namespace graph;

bool isCore(Operation *op) {
  return isa<InnerProductOp, QuantizeWeightsOp, ReduceOp>(op);
}

ArrayRef<int64_t> reducedAxesOf(Operation *core) {
  if (auto reduce = dyn_cast_if_present<ReduceOp>(core))
    return reduce.getAxes();
  if (auto quantize = dyn_cast_if_present<QuantizeWeightsOp>(core))
    return quantize.getAxes();
  return {};
}

SmallVector<int64_t> orderAxes(Operation *core, int64_t rank) {
  ArrayRef<int64_t> reduced = reducedAxesOf(core);
  SmallVector<int64_t> order;
  for (int64_t axis = 0; axis < rank; ++axis)
    if (!llvm::is_contained(reduced, axis))
      order.push_back(axis);
  llvm::append_range(order, reduced);
  return order;
}

std::string loopLetters(const ProductAxes &axes) {
  std::string letters = axes.result;
  llvm::copy_if(axes.source, std::back_inserter(letters),
                [&](char letter) { return axes.isSummed(letter); });
  return letters;
}

Shape makeLoops(const ShapeAnalysis &shapes, Operation *core,
                const Shape &extents) {
  Shape loops;
  for (int64_t axis : orderAxes(core, std::ssize(extents)))
    loops.push_back(extents[axis]);
  if (auto product = dyn_cast_if_present<InnerProductOp>(core)) {
    ProductAxes axes = product.getProductAxes();
    for (char letter : loopLetters(axes).substr(loops.size()))
      loops.push_back(
          shapes.shapeOf(product.getSource())[axes.source.find(letter)]);
  }
  return loops;
}

/// The tensors that are worth trying as the anchor of a map: those whose axes
/// may differ from the ones before. An edge is easiest to guard on its own
/// axis, so those that have one come early.
static SetVector<Value> findAnchors(ArrayRef<Operation *> ops) {
  SetVector<Value> anchors;
  anchors.insert(ops.back()->getResult(0));
  for (Operation *op : llvm::reverse(ops))
    if (isa<ConcatOp, GatherOp, PadOp, SliceOp>(op))
      anchors.insert(op->getResult(0));
  DenseSet<Value> computed;
  for (Operation *op : ops) {
    Value result = op->getResult(0);
    auto hasSameAxes = [&](Value operand) {
      return computed.contains(operand) && tensorTypeOf(operand).getShape() ==
                                               tensorTypeOf(result).getShape();
    };
    if (isView(op) || llvm::none_of(op->getOperands(), hasSameAxes))
      anchors.insert(result);
    if (isView(op) && !computed.contains(op->getOperand(0)))
      anchors.insert(op->getOperand(0));
    computed.insert(result);
  }
  return anchors;
}

SmallVector<Candidate> findCandidates(const ShapeAnalysis &shapes,
                                      Operation *core,
                                      ArrayRef<Operation *> ops) {
  auto over = [&](Value anchor) {
    return Candidate{anchor, &shapes.shapeOf(anchor)};
  };
  if (!core)
    return llvm::map_to_vector(findAnchors(ops), over);
  bool isProduct = isa<InnerProductOp>(core);
  Candidate exact = over(isProduct ? core->getResult(0) : core->getOperand(0));

  // Loops that run past a product's result can store the padding after it.
  SmallVector<Candidate> candidates = {exact};
  for (Operation *op : ops)
    if (auto pad = dyn_cast<PadOp>(op); pad && isProduct)
      if (shapes.shapeOf(pad.getInput()) == *exact.extents)
        candidates.push_back({exact.anchor, &shapes.shapeOf(pad)});
  // Clearing comes last, as it writes the other elements twice.
  if (llvm::any_of(ops, llvm::IsaPred<PadOp>))
    candidates.push_back({exact.anchor, exact.extents, /*maySkipZeros=*/true});
  return candidates;
}

} // namespace postfuse
