// Ops and operands that do nothing, or that say more than they need to.

#include "Canonicalize/Patterns.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cmath>

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse::canonicalize {
namespace {

/// transpose(transpose(x)) -> transpose(x), and the other folds of graph ops
///
/// The driver's own folding would make no remark, and would also change the ops
/// of other dialects.
LogicalResult applyFolder(Operation *op, PatternRewriter &rewriter) {
  SmallVector<OpFoldResult, 1> folded;
  if (!isGraphOp(op) || op->getNumResults() != 1 || failed(op->fold(folded)))
    return failure();
  remarkMade(op, "fold",
             "the " + op->getName().stripDialect() +
                 " does nothing, or merges with its input");
  if (folded.empty())
    rewriter.modifyOpInPlace(op, [] {});
  else if (auto value = dyn_cast<Value>(folded[0]))
    rewriter.replaceOp(op, value);
  else
    rewriter.replaceOpWithNewOp<arith::ConstantOp>(
        op, cast<TypedAttr>(cast<Attribute>(folded[0])));
  return success();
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
LogicalResult dropNeutralOperand(BinaryOp op, PatternRewriter &rewriter) {
  std::optional<SplatOperation> operation = findSplatOperation(op);
  if (!operation || !isIdentity(op.getKind(), *operation))
    return failure();
  remarkMade(op, "drop-identity",
             "the " + stringifyEnum(op.getKind()) + " has a neutral operand");
  return replaceResult(rewriter, op, operation->input);
}

/// linear(1, -0.0)(x) -> x, on floats
LogicalResult dropNeutralLinear(EltwiseOp op, PatternRewriter &rewriter) {
  if (op.getAlgorithm() != Algorithm::Linear || !holdsFloats(op) ||
      !op.getAlpha().isExactlyValue(1) || !op.getBeta().isNegZero())
    return failure();
  remarkMade(op, "drop-identity", "the linear changes no value");
  return replaceResult(rewriter, op, op.getInput());
}

/// x >> 0 -> x
/// x >> splat(n) -> x >> n
LogicalResult simplifyShiftAmount(ShiftOp op, PatternRewriter &rewriter) {
  std::optional<int64_t> amount = findShiftAmount(op);
  if (amount == 0) {
    remarkMade(op, "drop-identity", "the shift is by 0");
    return replaceResult(rewriter, op, op.getInput());
  }
  if (!amount || !op.getAmounts())
    return failure();
  remarkMade(op, "constant-shift",
             "every element is shifted by " + Twine(*amount));
  return replaceResult(rewriter, op,
                       ShiftOp::create(rewriter, op.getLoc(), op.getKind(),
                                       op.getInput(), *amount,
                                       op.getRounding()));
}

/// select(c ^ true, x, y) -> select(c, y, x)
LogicalResult dropNegatedCondition(SelectOp op, PatternRewriter &rewriter) {
  auto negation =
      findSplatOperation(findBinary(op.getCondition(), BinaryKind::Xor));
  if (!negation || negation->number != 1)
    return failure();
  remarkMade(op, "swap-select", "the condition is negated");
  return replaceResult(rewriter, op,
                       SelectOp::create(rewriter, op.getLoc(), op.getType(),
                                        negation->input, op.getOnFalse(),
                                        op.getOnTrue()));
}

/// inner_product zero_point(0) bias(0) -> inner_product
LogicalResult dropZeroOperands(InnerProductOp op, PatternRewriter &rewriter) {
  SmallVector<MutableOperandRange> operands{op.getSourceZeroPointMutable(),
                                            op.getWeightsZeroPointMutable()};
  // A sum starts from +0, but a scale can turn it into -0.
  if (!op.getSourceScale() && !op.getWeightsScale())
    operands.push_back(op.getBiasMutable());
  for (MutableOperandRange &operand : operands) {
    if (operand.empty() || findNumber(operand[0].get()) != 0)
      continue;
    rewriter.modifyOpInPlace(op, [&] { operand.clear(); });
    remarkMade(op, "drop-identity", "a bias or zero point is 0");
    return success();
  }
  return failure();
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
template <typename Op>
LogicalResult makeBroadcastImplicit(Op op, PatternRewriter &rewriter) {
  for (OpOperand &operand : op->getOpOperands()) {
    Value tensor = operand.get();
    if (TypedAttr splat = findSplat(tensor);
        splat && !shapeOf(tensor).empty() && mayBroadcast(operand, {}))
      tensor = createScalar(rewriter, op.getLoc(), splat);
    else if (auto broadcast = tensor.getDefiningOp<BroadcastOp>();
             broadcast && mayBroadcast(operand, shapeOf(broadcast.getInput())))
      tensor = broadcast.getInput();
    else
      continue;
    rewriter.modifyOpInPlace(op, [&] { operand.set(tensor); });
    remarkMade(op, "implicit-broadcast",
               "the op repeats operand " + Twine(operand.getOperandNumber()) +
                   " by itself");
    return success();
  }
  return failure();
}

/// Compares ops by what they compute and by their block.
struct EqualOps : DenseMapInfo<Operation *> {
  static unsigned getHashValue(Operation *op) {
    return llvm::hash_combine(op->getBlock(),
                              OperationEquivalence::computeHash(
                                  op, OperationEquivalence::directHashValue,
                                  OperationEquivalence::ignoreHashValue,
                                  OperationEquivalence::IgnoreLocations));
  }

  static bool isEqual(Operation *lhs, Operation *rhs) {
    for (Operation *marker : {getEmptyKey(), getTombstoneKey()})
      if (lhs == marker || rhs == marker)
        return lhs == rhs;
    return lhs->getBlock() == rhs->getBlock() &&
           OperationEquivalence::isEquivalentTo(
               lhs, rhs, OperationEquivalence::IgnoreLocations);
  }
};

/// check(x, a and b) -> x, if the ranges prove both
LogicalResult dropProvedCheck(CheckOp op, PatternRewriter &rewriter,
                              RangeAnalysis &ranges) {
  SetVector<Value> conditions;
  conditions.insert(op.getCondition());
  for (size_t next = 0; next < conditions.size(); ++next) {
    auto both = conditions[next].getDefiningOp<BinaryOp>();
    if (both && both.getKind() == BinaryKind::And)
      conditions.insert_range(both->getOperands());
    else if (ranges.of(conditions[next]).low != 1)
      return failure();
  }
  remarkMade(op, "drop-check", "the ranges prove that it never fails");
  return replaceResult(rewriter, op, op.getInput());
}

} // namespace

void mergeEqualOps(Operation *root) {
  DenseSet<Operation *, EqualOps> known;
  root->walk([&](Operation *op) {
    if (!isRewritable(op))
      return;
    if (auto [first, isNew] = known.insert(op); !isNew)
      IRRewriter(op).replaceOp(op, *first);
  });
}

void populateCheckPatterns(RewritePatternSet &patterns,
                           RewriteListener &listener) {
  addPattern(patterns, "drop-check", dropProvedCheck, listener);
}

void populateIdentityPatterns(RewritePatternSet &patterns) {
  addPattern(patterns, "fold", /*root=*/"", /*benefit=*/2, applyFolder);
  addPattern(patterns, "drop-identity", dropNeutralOperand);
  addPattern(patterns, "drop-identity", dropNeutralLinear);
  addPattern(patterns, "constant-shift", simplifyShiftAmount);
  addPattern(patterns, "swap-select", dropNegatedCondition);
  addPattern(patterns, "drop-identity", dropZeroOperands);
  addPattern(patterns, "implicit-broadcast", makeBroadcastImplicit<BinaryOp>);
  addPattern(patterns, "implicit-broadcast", makeBroadcastImplicit<FmaOp>);
  addPattern(patterns, "implicit-broadcast", makeBroadcastImplicit<SelectOp>);
  addPattern(patterns, "implicit-broadcast", makeBroadcastImplicit<ShiftOp>);
  addPattern(patterns, "implicit-broadcast",
             makeBroadcastImplicit<FixedPointMultiplyOp>);
  addPattern(patterns, "implicit-broadcast", makeBroadcastImplicit<ReorderOp>);
  addPattern(patterns, "implicit-broadcast",
             makeBroadcastImplicit<InnerProductOp>);
}

} // namespace postfuse::canonicalize
