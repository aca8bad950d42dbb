#include "Analysis/CallValues.h"

#include "Analysis/GraphOps.h"
#include "Graph/Tensors.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace postfuse {

/// Whether `type` is an integer with a sign and with whole bytes.
static bool isSizeType(Type type) {
  return type.isIndex() ||
         (type.isSignlessInteger() && graph::findElementType(type) &&
          type.getIntOrFloatBitWidth() >= 8);
}

/// The row-major position of the element that `op` reads, if the types show it.
static std::optional<int64_t> findExtractedElement(tensor::ExtractOp op) {
  int64_t element = 0;
  for (auto [index, extent] :
       llvm::zip_equal(op.getIndices(), op.getTensor().getType().getShape())) {
    std::optional<int64_t> at = getConstantIntValue(index);
    bool isDynamic = ShapedType::isDynamic(extent);
    // A call checks only that the tensor has that many elements.
    if (!at || *at < 0 ||
        (isDynamic ? *at != 0 && op.getIndices().size() > 1 : *at >= extent) ||
        (isDynamic && element != 0))
      return std::nullopt;
    element = element * std::max<int64_t>(extent, 0) + *at;
  }
  return element;
}

std::optional<ArgumentValue> findArgumentValue(Value scalar) {
  if (!isSizeType(scalar.getType()))
    return std::nullopt;
  std::optional<int64_t> element = 0;
  if (auto extract = scalar.getDefiningOp<tensor::ExtractOp>()) {
    element = findExtractedElement(extract);
    scalar = extract.getTensor();
    while (Operation *op = scalar.getDefiningOp()) {
      if (!isa<graph::ReshapeOp>(op) && !(isGraphOp(op) && isWidening(op)))
        break;
      scalar = op->getOperand(0);
    }
    RankedTensorType type = graph::tensorTypeOf(scalar);
    if (type.getEncoding() || type.getElementType().isIndex() ||
        !isSizeType(type.getElementType()))
      return std::nullopt;
  }
  auto argument = dyn_cast<BlockArgument>(scalar);
  if (!element || !argument || !argument.getOwner()->isEntryBlock() ||
      !isa<FunctionOpInterface>(argument.getOwner()->getParentOp()))
    return std::nullopt;
  return ArgumentValue{argument.getArgNumber(), *element};
}

std::optional<SmallVector<Value>> findSizeOperands(Operation *op) {
  using namespace arith;
  if (!op || op->getNumResults() != 1 ||
      !isSizeType(op->getResult(0).getType()))
    return std::nullopt;
  SmallVector<Value> operands(op->getOperands());
  if (isa<SelectOp>(op)) {
    auto compare = operands.front().getDefiningOp<CmpIOp>();
    if (!compare || compare.getPredicate() > CmpIPredicate::sge)
      return std::nullopt;
    operands = {compare.getLhs(), compare.getRhs(), operands[1], operands[2]};
  } else if (isa<DivUIOp, CeilDivUIOp, RemUIOp>(op)) {
    if (!op->getResult(0).getType().isIndex())
      return std::nullopt;
  } else if (!isa<AddIOp, SubIOp, MulIOp, DivSIOp, FloorDivSIOp, CeilDivSIOp,
                  RemSIOp, MinSIOp, MaxSIOp, ExtSIOp, TruncIOp, IndexCastOp,
                  affine::AffineApplyOp>(op)) {
    return std::nullopt;
  }
  if (!llvm::all_of(ValueRange(operands).getTypes(), isSizeType))
    return std::nullopt;
  return operands;
}

Size evaluateAffine(AffineExpr expression, unsigned dimensions,
                    const Shape &operands, SymbolicSizes &sizes) {
  if (auto number = dyn_cast<AffineConstantExpr>(expression))
    return number.getValue();
  if (auto dimension = dyn_cast<AffineDimExpr>(expression))
    return operands[dimension.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expression))
    return operands[dimensions + symbol.getPosition()];

  auto binary = cast<AffineBinaryOpExpr>(expression);
  Size left = sizes.abbreviate(
      evaluateAffine(binary.getLHS(), dimensions, operands, sizes));
  Size right = sizes.abbreviate(
      evaluateAffine(binary.getRHS(), dimensions, operands, sizes));
  switch (binary.getKind()) {
  case AffineExprKind::Add:
    return left + right;
  case AffineExprKind::Mul:
    return left * right;
  case AffineExprKind::CeilDiv:
    return sizes.ceilQuotient(left, right);
  case AffineExprKind::FloorDiv:
    return sizes.floorQuotient(left, right);
  default:
    return left - sizes.floorQuotient(left, right) * right;
  }
}

/// 1 where the signed `predicate` holds, and 0 elsewhere.
static Size evaluateComparison(arith::CmpIPredicate predicate, const Size &left,
                               const Size &right, SymbolicSizes &sizes) {
  using enum arith::CmpIPredicate;
  auto isPositive = [&](const Size &size) {
    return sizes.maximum(size, 0) - sizes.maximum(size - 1, 0);
  };
  Size holds;
  if (llvm::is_contained({slt, sle, ne}, predicate))
    holds = isPositive(right - left + (predicate == sle));
  if (llvm::is_contained({sgt, sge, ne}, predicate))
    holds = holds + isPositive(left - right + (predicate == sge));
  return predicate == eq
             ? 1 - isPositive(right - left) - isPositive(left - right)
             : holds;
}

static Size evaluateExactly(Operation *op, const Shape &operands,
                            SymbolicSizes &sizes) {
  using namespace arith;
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
    return evaluateAffine(apply.getMap().getResult(0),
                          apply.getMap().getNumDims(), operands, sizes);
  if (operands.size() == 1)
    return operands.front();
  const Size &left = operands[0];
  const Size &right = operands[1];
  return TypeSwitch<Operation *, Size>(op)
      .Case([&](AddIOp) { return left + right; })
      .Case([&](SubIOp) { return left - right; })
      .Case([&](MulIOp) { return left * right; })
      .Case([&](DivUIOp) { return sizes.quotient(left, right); })
      .Case([&](DivSIOp) { return sizes.truncatedQuotient(left, right); })
      .Case([&](FloorDivSIOp) { return sizes.floorQuotient(left, right); })
      .Case<CeilDivSIOp, CeilDivUIOp>(
          [&](auto) { return sizes.ceilQuotient(left, right); })
      .Case([&](RemUIOp) { return left - sizes.quotient(left, right) * right; })
      .Case([&](RemSIOp) {
        return left - sizes.truncatedQuotient(left, right) * right;
      })
      .Case([&](MinSIOp) { return sizes.minimum(left, right); })
      .Case([&](MaxSIOp) { return sizes.maximum(left, right); })
      .Case([&](SelectOp select) {
        auto predicate =
            select.getCondition().getDefiningOp<CmpIOp>().getPredicate();
        return operands[3] + evaluateComparison(predicate, left, right, sizes) *
                                 (operands[2] - operands[3]);
      });
}

Size evaluateSizeOp(Operation *op, const Shape &operands,
                    SymbolicSizes &sizes) {
  Size result = evaluateExactly(op, operands, sizes);
  auto type = dyn_cast<IntegerType>(op->getResult(0).getType());
  if (type && type.getWidth() < 64 &&
      !isa<arith::ExtSIOp, arith::MinSIOp, arith::MaxSIOp, arith::SelectOp>(
          op)) {
    std::string reason = op->getName().getStringRef().str() +
                         " needs its result to fit in " +
                         std::to_string(type.getWidth()) + " bits";
    sizes.requireAtMost(llvm::minIntN(type.getWidth()), result, reason);
    sizes.requireAtMost(result, llvm::maxIntN(type.getWidth()), reason);
  }
  return result;
}

bool CallValues::contains(Value scalar) {
  // A chain may be too long for recursion.
  for (SmallVector<Value> pending = {scalar}; !pending.empty();) {
    Value next = pending.back();
    auto operands = findSizeOperands(next.getDefiningOp());
    size_t depth = pending.size();
    if (operands && !answers.contains(next))
      llvm::copy_if(*operands, std::back_inserter(pending),
                    [&](Value operand) { return !answers.contains(operand); });
    if (pending.size() > depth)
      continue;
    pending.pop_back();
    auto dim = next.getDefiningOp<tensor::DimOp>();
    answers[next] = operands ? llvm::all_of(*operands,
                                            [&](Value operand) {
                                              return answers.lookup(operand);
                                            })
                             : getConstantIntValue(next) ||
                                   findArgumentValue(next) ||
                                   (dim && dim.getConstantIndex());
  }
  return answers.lookup(scalar);
}

} // namespace postfuse
