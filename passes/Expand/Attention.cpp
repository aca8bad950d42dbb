#include "Expand/Attention.h"

using namespace mlir;

namespace postfuse {

using namespace graph;

/// The `reduce max` in `x - reduce max(x)`, if `difference` is that.
static ReduceOp findSubtractedMaximum(Value difference) {
  auto sub = difference.getDefiningOp<BinaryOp>();
  if (!sub || sub.getKind() != BinaryKind::Sub)
    return {};
  auto top = sub.getRhs().getDefiningOp<ReduceOp>();
  return top && top.getKind() == ReduceKind::Max &&
                 top.getInput() == sub.getLhs()
             ? top
             : nullptr;
}

/// Whether `use` scales `exp` by the sum of its row, or by the reciprocal.
static bool normalizes(OpOperand &use, EltwiseOp exp) {
  auto binary = dyn_cast<BinaryOp>(use.getOwner());
  if (!binary)
    return false;
  Value sum = binary->getOperand(1 - use.getOperandNumber());
  auto reciprocal = sum.getDefiningOp<EltwiseOp>();
  if (binary.getKind() == BinaryKind::Mul && reciprocal &&
      reciprocal.getAlgorithm() == Algorithm::Reciprocal)
    sum = reciprocal.getInput();
  else if (binary.getKind() != BinaryKind::Div || use.getOperandNumber() != 0)
    return false;
  auto reduce = sum.getDefiningOp<ReduceOp>();
  return reduce && reduce.getInput() == exp;
}

/// The tensor that gets the elements of `use` as they are, if there is one.
static Value findPassedOn(OpOperand &use) {
  Operation *user = use.getOwner();
  if (auto chain = dyn_cast<ChainOp>(user->getParentOp());
      chain && user == &chain.getBody()->back())
    return chain->getResult(use.getOperandNumber());
  const bool converts =
      isa<CastOp, ReorderOp>(user) && user->getNumOperands() == 1;
  return converts || isa<SelectOp, ViewOpInterface>(user) ? user->getResult(0)
                                                          : Value();
}

bool isAttentionWeight(EltwiseOp exp) {
  ReduceOp top = findSubtractedMaximum(exp.getInput());
  if (!top)
    return false;
  SetVector<Value> weights;
  weights.insert(exp);
  for (size_t next = 0; next < weights.size(); ++next)
    for (OpOperand &use : weights[next].getUses()) {
      Operation *user = use.getOwner();
      auto sum = dyn_cast<ReduceOp>(user);
      const bool isSummed = sum && next == 0 &&
                            sum.getKind() == ReduceKind::Sum &&
                            sum.getAxes() == top.getAxes();
      if (isSummed || (isa<InnerProductOp>(user) && use.getOperandNumber() < 2))
        continue;
      Value result =
          normalizes(use, exp) ? user->getResult(0) : findPassedOn(use);
      if (!result)
        return false;
      weights.insert(result);
    }
  return true;
}

} // namespace postfuse
