// Ops and operands that do nothing, or that say more than they need to.

#include "Canonicalize/Matchers.h"
#include "Canonicalize/Rules.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cmath>

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse::canonicalize {
namespace {

/// Asks the op's own folder, which merges and cancels views.
Value applyFolder(Operation *op, Rewriter &rewriter) {
  SmallVector<OpFoldResult, 1> folded;
  if (isa<arith::ConstantOp>(op) || failed(op->fold(folded)))
    return {};
  Value result = op->getResult(0);
  if (!folded.empty())
    result = isa<Value>(folded[0])
                 ? cast<Value>(folded[0])
                 : arith::ConstantOp::create(
                       rewriter, cast<TypedAttr>(cast<Attribute>(folded[0])));
  return rewriter.made("fold",
                       "the " + op->getName().stripDialect() +
                           " does nothing, or merges with its input",
                       result);
}

/// Whether `operation`, which is of `kind`, gives back every input.
bool isIdentity(BinaryKind kind, const SplatOperation &operation) {
  auto [input, number, isNumberFirst] = operation;
  // -0 + +0 is +0, so the neutral float of a sum is -0.
  bool isInteger = !holdsFloats(input);
  switch (kind) {
  case BinaryKind::Add:
    return number == 0 && (isInteger || std::signbit(number));
  case BinaryKind::Sub:
    return number == 0 && !isNumberFirst && !std::signbit(number);
  case BinaryKind::Mul:
    return number == 1;
  case BinaryKind::Div:
  case BinaryKind::Pow:
    return number == 1 && !isNumberFirst;
  case BinaryKind::Or:
  case BinaryKind::Xor:
    return number == 0;
  case BinaryKind::And:
    return number == -1;
  default:
    return false;
  }
}

/// x * 1 -> x
Value dropNeutralOperand(BinaryOp op, Rewriter &rewriter) {
  std::optional<SplatOperation> operation = findSplatOperation(op);
  if (!operation || !isIdentity(op.getKind(), *operation))
    return {};
  return rewriter.made("drop-identity",
                       "the " + stringifyEnum(op.getKind()) +
                           " has a neutral operand",
                       operation->input);
}

/// linear(1, -0.0)(x) -> x, on floats
Value dropNeutralLinear(EltwiseOp op, Rewriter &rewriter) {
  if (op.getAlgorithm() != Algorithm::Linear || !holdsFloats(op) ||
      !op.getAlpha().isExactlyValue(1) || !op.getBeta().isNegZero())
    return {};
  return rewriter.made("drop-identity", "the linear changes no value",
                       op.getInput());
}

/// x >> 0 -> x
/// x >> splat(n) -> x >> n
Value simplifyShiftAmount(ShiftOp op, Rewriter &rewriter) {
  std::optional<int64_t> amount = findShiftAmount(op);
  if (amount == 0)
    return rewriter.made("drop-identity", "the shift is by 0", op.getInput());
  if (!amount || !op.getAmounts())
    return {};
  return rewriter.made("constant-shift",
                       "every element is shifted by " + Twine(*amount),
                       ShiftOp::create(rewriter, op.getKind(), op.getInput(),
                                       *amount, op.getRounding()));
}

/// select(c ^ true, x, y) -> select(c, y, x)
Value dropNegatedCondition(SelectOp op, Rewriter &rewriter) {
  auto negation =
      findSplatOperation(findBinary(op.getCondition(), BinaryKind::Xor));
  if (!negation || negation->number != 1)
    return {};
  return rewriter.made("swap-select", "the condition is negated",
                       SelectOp::create(rewriter, op.getType(), negation->input,
                                        op.getOnFalse(), op.getOnTrue()));
}

/// inner_product zero_point(0) bias(0) -> inner_product
Value dropZeroOperands(InnerProductOp op, Rewriter &rewriter) {
  SmallVector<MutableOperandRange> operands{op.getSourceZeroPointMutable(),
                                            op.getWeightsZeroPointMutable()};
  // A sum starts from +0, but a scale can turn it into -0.
  if (!op.getSourceScale() && !op.getWeightsScale())
    operands.push_back(op.getBiasMutable());
  for (MutableOperandRange &operand : operands) {
    if (operand.empty() || findNumber(operand[0].get()) != 0)
      continue;
    operand.clear();
    return rewriter.made("drop-identity", "a bias or zero point is 0", op);
  }
  return {};
}

/// Whether the operands of `op` would still broadcast to its result if
/// `operand` had `shape`.
bool keepsResultShape(Operation *op, OpOperand &operand,
                      ArrayRef<int64_t> shape) {
  ArrayRef<int64_t> result = shapeOf(op->getResult(0));
  SmallVector<bool> isCovered(result.size());
  for (OpOperand &other : op->getOpOperands())
    for (auto [covered, extent, resultExtent] : llvm::zip(
             llvm::reverse(isCovered),
             llvm::reverse(&other == &operand ? shape : shapeOf(other.get())),
             llvm::reverse(result)))
      covered |= extent == resultExtent;
  return !llvm::is_contained(isCovered, false);
}

/// Whether `operand` may have `shape`, which broadcasts to the one it has.
bool mayBroadcast(OpOperand &operand, ArrayRef<int64_t> shape) {
  Operation *op = operand.getOwner();
  unsigned position = operand.getOperandNumber();
  if (isa<InnerProductOp>(op))
    return position >= 2;
  if (auto reorder = dyn_cast<ReorderOp>(op))
    return position >= 1 && operand.get() != reorder.getPrevious();
  return (position >= 1 || !isa<ShiftOp>(op)) &&
         keepsResultShape(op, operand, shape);
}

/// op(x, broadcast(y)) -> op(x, y)
/// op(x, splat(c)) -> op(x, c)
template <typename Op> Value makeBroadcastImplicit(Op op, Rewriter &rewriter) {
  for (OpOperand &operand : op->getOpOperands()) {
    Value tensor = operand.get();
    if (TypedAttr splat = findSplat(tensor);
        splat && !shapeOf(tensor).empty() && mayBroadcast(operand, {}))
      operand.set(createScalar(rewriter, op.getLoc(), splat));
    else if (auto broadcast = tensor.getDefiningOp<BroadcastOp>();
             broadcast && mayBroadcast(operand, shapeOf(broadcast.getInput())))
      operand.set(broadcast.getInput());
    else
      continue;
    return rewriter.made("implicit-broadcast",
                         "the op repeats operand " +
                             Twine(operand.getOperandNumber()) + " by itself",
                         op);
  }
  return {};
}

} // namespace

void addIdentityRules(RuleSet &rules) {
  rules.add(applyFolder);
  rules.add(dropNeutralOperand);
  rules.add(dropNeutralLinear);
  rules.add(simplifyShiftAmount);
  rules.add(dropNegatedCondition);
  rules.add(dropZeroOperands);
  rules.add(makeBroadcastImplicit<BinaryOp>);
  rules.add(makeBroadcastImplicit<SelectOp>);
  rules.add(makeBroadcastImplicit<ShiftOp>);
  rules.add(makeBroadcastImplicit<FixedPointMultiplyOp>);
  rules.add(makeBroadcastImplicit<ReorderOp>);
  rules.add(makeBroadcastImplicit<InnerProductOp>);
}

} // namespace postfuse::canonicalize
