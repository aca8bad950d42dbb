// Builders, verifiers and interface methods of the ops in ElementwiseOps.td.

#include "Graph/Constraints.h"
#include "Graph/Functions.h"
#include "Graph/Tensors.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace postfuse::graph {

/// 2^126 and 2^-126 are both normal in f32.
static constexpr int64_t maxFloatShift = 126;

/// The type that `operands` broadcast to. If they do not, it has the first
/// one's shape, and the verifier says what is wrong.
static RankedTensorType broadcastType(ValueRange operands, Type element) {
  if (auto shape = findBroadcastShape(operands))
    return RankedTensorType::get(*shape, element);
  return withElementType(operands.front(), element);
}

/// The result of `op` has the shape of its first operand.
static LogicalResult verifyKeepsShape(Operation *op) {
  return verifyShape(op, "the result", op->getResult(0),
                     tensorTypeOf(op->getOperand(0)).getShape());
}

void EltwiseOp::build(OpBuilder &builder, OperationState &state,
                      Algorithm algorithm, Value input, float alpha,
                      float beta) {
  build(builder, state, withoutLayout(input), algorithm, input, APFloat(alpha),
        APFloat(beta), /*fast=*/false);
}

LogicalResult EltwiseOp::verify() {
  Algorithm algorithm = getAlgorithm();
  StringRef name = stringifyEnum(algorithm);
  float alpha = getAlpha().convertToFloat();
  float beta = getBeta().convertToFloat();
  if (coefficientCount(algorithm) < 1 && alpha != 0)
    return emitOpError() << "expected no alpha for " << name << ", got "
                         << alpha;
  if (coefficientCount(algorithm) < 2 && beta != 0)
    return emitOpError() << "expected no beta for " << name << ", got " << beta;
  bool isClip = algorithm == Algorithm::Clip || algorithm == Algorithm::ClipV2;
  if (isClip && !(alpha <= beta))
    return emitOpError() << "expected alpha <= beta for " << name << ", got "
                         << alpha << " and " << beta;
  if (algorithm == Algorithm::SoftRelu && alpha == 0)
    return emitOpError() << "expected an alpha for soft_relu to divide by (1 "
                            "for softplus), got 0";
  if (algorithm == Algorithm::LeadingZeros &&
      failed(verifyIntegers(*this, "the input of leading_zeros", getInput())))
    return failure();
  return failure(failed(verifyKeepsElement(*this)) ||
                 failed(verifyKeepsShape(*this)));
}

static Type resultElement(BinaryKind kind, Value lhs) {
  return isComparison(kind) ? IntegerType::get(lhs.getContext(), 1)
                            : getElementTypeOrSelf(lhs);
}

void BinaryOp::build(OpBuilder &builder, OperationState &state, BinaryKind kind,
                     Value lhs, Value rhs) {
  build(builder, state, broadcastType({lhs, rhs}, resultElement(kind, lhs)),
        kind, lhs, rhs, /*fast=*/false);
}

static LogicalResult verifyOperandsSuitKind(BinaryOp op) {
  std::string name = ("the operands of " + stringifyEnum(op.getKind())).str();
  switch (op.getKind()) {
  case BinaryKind::And:
  case BinaryKind::Or:
  case BinaryKind::Xor:
    return verifyIntegers(op, name, op.getLhs());
  case BinaryKind::Pow:
  case BinaryKind::Atan2:
    return verifyFloats(op, name, op.getLhs());
  default:
    return success();
  }
}

LogicalResult BinaryOp::verify() {
  return failure(failed(verifyElement(*this, "the right operand", getRhs(),
                                      getElementTypeOrSelf(getLhs()))) ||
                 failed(verifyOperandsSuitKind(*this)) ||
                 failed(verifyElement(*this, "the result", getResult(),
                                      resultElement(getKind(), getLhs()))) ||
                 failed(verifyBroadcastOperands(*this)));
}

void FmaOp::build(OpBuilder &builder, OperationState &state, ValueRange inputs,
                  bool fast) {
  build(builder, state, broadcastType(inputs, getElementTypeOrSelf(inputs[0])),
        inputs[0], inputs[1], inputs[2], fast);
}

LogicalResult FmaOp::verify() {
  Type element = getElementTypeOrSelf(getLhs());
  return failure(
      failed(verifyFloats(*this, "the factors", getLhs())) ||
      failed(verifyElement(*this, "both factors", getRhs(), element)) ||
      failed(verifyElement(*this, "the addend", getAddend(), element)) ||
      failed(verifyKeepsElement(*this)) ||
      failed(verifyBroadcastOperands(*this)));
}

void SelectOp::build(OpBuilder &builder, OperationState &state, Value condition,
                     Value onTrue, Value onFalse) {
  Type element = getElementTypeOrSelf(onTrue);
  build(builder, state, broadcastType({onTrue, onFalse, condition}, element),
        condition, onTrue, onFalse);
}

LogicalResult SelectOp::verify() {
  Type element = getElementTypeOrSelf(getOnTrue());
  return failure(
      failed(verifyElement(*this, "the condition", getCondition(),
                           IntegerType::get(getContext(), 1))) ||
      failed(verifyElement(*this, "both choices", getOnFalse(), element)) ||
      failed(verifyElement(*this, "the result", getResult(), element)) ||
      failed(verifyBroadcastOperands(*this)));
}

LogicalResult SumOp::verify() {
  if (!isFloat(elementTypeOf(getInput()))) {
    float scale = getScale().convertToFloat();
    if (scale != 1)
      return emitOpError() << "expected a scale of 1 on integers, got "
                           << scale;
    if (failed(
            verifyIntegers(*this, "previous, like the input,", getPrevious())))
      return failure();
  }
  return failure(failed(verifyShape(*this, "previous", getPrevious(),
                                    getInput().getType().getShape())) ||
                 failed(verifyKeepsElement(*this)) ||
                 failed(verifyKeepsShape(*this)));
}

void ShiftOp::build(OpBuilder &builder, OperationState &state, ShiftKind kind,
                    Value input, int64_t amount, Rounding rounding) {
  build(builder, state, withoutLayout(input), kind, input, /*amounts=*/Value(),
        builder.getI64IntegerAttr(amount), rounding);
}

void ShiftOp::build(OpBuilder &builder, OperationState &state, ShiftKind kind,
                    Value input, Value amounts, Rounding rounding) {
  build(builder, state,
        broadcastType({input, amounts}, getElementTypeOrSelf(input)), kind,
        input, amounts, /*amount=*/IntegerAttr(), rounding);
}

static LogicalResult verifyAmount(ShiftOp op) {
  IntegerAttr amount = op.getAmountAttr();
  if (!amount == !op.getAmounts())
    return op.emitOpError() << "expected a number or a tensor to shift by, got "
                            << (amount ? "both" : "neither");
  if (!amount)
    return failure(failed(verifyIntegers(op, "the amounts", op.getAmounts())) ||
                   failed(verifyIntegers(op, "the input of a shift by a tensor",
                                         op.getInput())));
  Type element = getElementTypeOrSelf(op.getInput());
  int64_t limit = isa<FloatType>(element) ? maxFloatShift
                                          : element.getIntOrFloatBitWidth() - 1;
  if (amount.getInt() < 0 || amount.getInt() > limit)
    return op.emitOpError()
           << "expected an amount from 0 to " << limit << " for " << element
           << ", got " << amount.getInt();
  return success();
}

LogicalResult ShiftOp::verify() {
  if (getKind() == ShiftKind::LogicalRight &&
      failed(verifyIntegers(*this, "the input of logical_right", getInput())))
    return failure();
  bool dropsBits =
      getKind() != ShiftKind::Left && !isFloat(elementTypeOf(getInput()));
  if (!dropsBits && getRounding() != Rounding::Floor)
    return emitOpError() << "expected no rounding on a left shift or on "
                            "floats, got "
                         << stringifyEnum(getRounding());
  return failure(failed(verifyAmount(*this)) ||
                 failed(verifyKeepsElement(*this)) ||
                 failed(verifyBroadcastOperands(*this)));
}

LogicalResult FixedPointMultiplyOp::verify() {
  Type i32 = IntegerType::get(getContext(), 32);
  return failure(
      failed(verifyElement(*this, "the input", getInput(), i32)) ||
      failed(verifyElement(*this, "the multiplier", getMultiplier(), i32)) ||
      failed(verifyIntegers(*this, "the shift", getShift())) ||
      failed(verifyKeepsElement(*this)) ||
      failed(verifyBroadcastOperands(*this)));
}

void ReorderOp::build(OpBuilder &builder, OperationState &state, Type type,
                      Value input) {
  Value absent;
  build(builder, state, type, input, absent, absent, absent, absent, absent,
        builder.getF32FloatAttr(1), /*saturate=*/UnitAttr());
}

OperandMap ReorderOp::getOperandMap(OpOperand &operand) {
  if (&operand == &getInputMutable())
    return OperandMap::identity(getInput(), getResult());
  if (getPrevious() && &operand == &getPreviousMutable()[0])
    return OperandMap::broadcast(getPrevious(), getResult());
  return OperandMap::parameter(operand.get(), getResult());
}

static LogicalResult verifyZeroPoint(ReorderOp op, StringRef name,
                                     Value zeroPoint) {
  return failure(failed(verifyIntegers(op, name, zeroPoint)) ||
                 failed(verifyParameter(op, name, zeroPoint, op.getInput())));
}

LogicalResult ReorderOp::verify() {
  float beta = getBeta().convertToFloat();
  if (!getPrevious() && beta != 1)
    return emitOpError() << "expected no beta without previous, got " << beta;
  Value input = getInput();
  return failure(
      failed(verifyKeepsShape(*this)) ||
      failed(verifyScale(*this, "input_scale", getInputScale(), input)) ||
      failed(verifyScale(*this, "output_scale", getOutputScale(), input)) ||
      failed(verifyZeroPoint(*this, "input_zero_point", getInputZeroPoint())) ||
      failed(
          verifyZeroPoint(*this, "output_zero_point", getOutputZeroPoint())) ||
      failed(verifyShape(*this, "previous", getPrevious(),
                         tensorTypeOf(input).getShape())));
}

LogicalResult CastOp::verify() { return verifyKeepsShape(*this); }

LogicalResult BitcastOp::verify() {
  unsigned from = getInput().getType().getElementTypeBitWidth();
  unsigned to = getType().getElementTypeBitWidth();
  if (from != to)
    return emitOpError() << "expected the result's elements to have " << from
                         << " bits, got " << to;
  return verifyKeepsShape(*this);
}

} // namespace postfuse::graph
