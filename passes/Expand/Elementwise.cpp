// Reads each op and hands it to a formula. The formulas know no MLIR.

#include "Expand/Elementwise.h"

#include "Core/Scalar/Encoding.h"
#include "Core/Scalar/ScalarOps.h"
#include "Core/Support/Error.h"
#include "Expand/Activations.h"
#include "Expand/Attention.h"
#include "Expand/Exponential.h"
#include "Expand/FusedMulAdd.h"
#include "Expand/Hyperbolic.h"
#include "Expand/Integers.h"
#include "Expand/Logarithm.h"
#include "Expand/Quantization.h"
#include "Expand/Remainder.h"
#include "Expand/Trigonometry.h"
#include "Graph/Ops.h"
#include "Graph/Tensors.h"

#include <cmath>

namespace postfuse {
namespace {

using namespace graph;

/// An op's operands at one index.
using Operands = llvm::ArrayRef<TypedScalar>;

Scalar onFloat(EltwiseOp op, Scalar x) {
  float alpha = op.getAlpha().convertToFloat();
  float beta = op.getBeta().convertToFloat();
  using enum Algorithm;
  switch (op.getAlgorithm()) {
  case Relu:
    return relu(x, alpha);
  case Elu:
    return elu(x, alpha);
  case Linear:
    return op.getFast() ? mulAdd(x, alpha, beta) : linear(x, alpha, beta);
  case Clip:
  case ClipV2:
    return clamp(x, alpha, beta);
  case Abs:
    return absolute(x);
  case Square:
    return x * x;
  case Sqrt:
    return squareRoot(x);
  case Exp:
    return isAttentionWeight(op) ? expOfNegative(x) : exp(x);
  case Log:
    return log(x);
  case Tanh:
    return tanh(x);
  case Logistic:
    return logistic(x);
  case Swish:
    return swish(x, alpha);
  case SoftRelu:
    return softRelu(x, alpha);
  case Mish:
    return mish(x);
  case GeluErf:
    return geluErf(x);
  case GeluTanh:
    return geluTanh(x);
  case HardSigmoid:
    return hardSigmoid(x, alpha, beta);
  case HardSwish:
    return hardSwish(x, alpha, beta);
  case Pow:
    return scaledPower(x, alpha, beta);
  case Round:
    return roundEven(x);
  case Negate:
    return -x;
  case Floor:
    return roundDown(x);
  case Ceil:
    return roundUp(x);
  case Erf:
    return erf(x);
  case Rsqrt:
    return 1 / squareRoot(x);
  case Reciprocal:
    return 1 / x;
  case Sin:
    return sin(x);
  case Cos:
    return cos(x);
  case Trunc:
    return roundTowardZero(x);
  case RoundAway:
    return roundAway(x);
  case Exp2:
    return exp2(x);
  case Expm1:
    return expm1(x);
  case Log2:
    return log2(x);
  case Log1p:
    return log1p(x);
  case Tan:
    return tan(x);
  case Asin:
    return asin(x);
  case Acos:
    return acos(x);
  case Atan:
    return atan(x);
  case Sinh:
    return sinh(x);
  case Cosh:
    return cosh(x);
  case Asinh:
    return asinh(x);
  case Acosh:
    return acosh(x);
  case Atanh:
    return atanh(x);
  case Log10:
    return log10(x);
  case Erfc:
    return erfc(x);
  case Cbrt:
    return cbrt(x);
  case LeadingZeros:
    break;
  }
  fail("expected integers for '", stringifyEnum(op.getAlgorithm()).str(),
       "', got floats");
}

/// Nothing, for an algorithm that integers take through `f32`.
std::optional<Scalar> onInteger(EltwiseOp op, Scalar x, ElementType type) {
  using enum Algorithm;
  switch (op.getAlgorithm()) {
  case Relu:
    if (!op.getAlpha().isZero())
      return std::nullopt;
    return isSignedInteger(type) ? maximum(x, 0) : x;
  case Abs:
    return isSignedInteger(type) ? wrap(absolute(x), type) : x;
  case Negate:
    return wrap(-x, type);
  case Square:
    return wrap(x * x, type);
  case LeadingZeros:
    return integer::leadingZeros(x, type);
  case Clip:
  case ClipV2:
    return integer::clipLikeFloat(x, type, op.getAlpha().convertToFloat(),
                                  op.getBeta().convertToFloat());
  default:
    return std::nullopt;
  }
}

Scalar expand(EltwiseOp op, Operands operands) {
  auto [x, type] = operands[0];
  if (!isFloat(type))
    if (std::optional<Scalar> result = onInteger(op, x, type))
      return *result;
  Scalar result = onFloat(op, toWorkingFloat(x, type));
  return convert(result, elementHolding(result.type()), type);
}

/// Gives a float, or I1 for a comparison.
Scalar onFloats(BinaryKind kind, Scalar a, Scalar b) {
  using enum BinaryKind;
  switch (kind) {
  case Add:
    return a + b;
  case Sub:
    return a - b;
  case Mul:
    return a * b;
  case Div:
    return a / b;
  case Min:
    return minimum(a, b);
  case Max:
    return maximum(a, b);
  case Pow:
    return pow(a, b);
  case Prelu:
    return select(a >= 0, a, a * b);
  case Eq:
    return equal(a, b);
  case Ne:
    return !equal(a, b);
  case Lt:
    return a < b;
  case Le:
    return a <= b;
  case Gt:
    return a > b;
  case Ge:
    return a >= b;
  case Rem:
    return fmod(a, b);
  case Atan2:
    return atan2(a, b);
  case And:
  case Or:
  case Xor:
    break;
  }
  fail("expected integers for '", stringifyEnum(kind).str(), "', got floats");
}

/// Gives a carrier of `type`, or I1 for a comparison.
Scalar onIntegers(BinaryKind kind, Scalar a, Scalar b, ElementType type) {
  using enum BinaryKind;
  switch (kind) {
  case Add:
    return wrap(a + b, type);
  case Sub:
    return wrap(a - b, type);
  case Mul:
    return wrap(a * b, type);
  case Div:
    return integer::divide(a, b, type);
  case Rem:
    return integer::remainder(a, b, type);
  case Min:
    return integer::lesser(a, b, type);
  case Max:
    return integer::greater(a, b, type);
  case Prelu:
    return isSignedInteger(type) ? select(a < 0, wrap(a * b, type), a) : a;
  case And:
    return a & b;
  case Or:
    return a | b;
  case Xor:
    return a ^ b;
  case Eq:
    return equal(a, b);
  case Ne:
    return !equal(a, b);
  case Lt:
    return integer::less(a, b, type);
  case Le:
    return !integer::less(b, a, type);
  case Gt:
    return integer::less(b, a, type);
  case Ge:
    return !integer::less(a, b, type);
  case Pow:
  case Atan2:
    break;
  }
  fail("expected floats for '", stringifyEnum(kind).str(), "', got ",
       nameOf(type));
}

Scalar expand(BinaryOp op, Operands operands) {
  auto [a, type] = operands[0];
  Scalar b = operands[1].carrier;
  Scalar result = isFloat(type)
                      ? onFloats(op.getKind(), toWorkingFloat(a, type),
                                 toWorkingFloat(b, type))
                      : onIntegers(op.getKind(), a, b, type);
  if (result.type() == ScalarType::I1)
    return fromCondition(result);
  return isFloat(type) ? encodeFloat(result, type) : result;
}

Scalar expand(FmaOp op, Operands operands) {
  auto [a, type] = operands[0];
  Scalar b = operands[1].carrier;
  Scalar c = operands[2].carrier;
  if (op.getFast())
    return encodeFloat(mulAdd(decodeToFloat(a, type), decodeToFloat(b, type),
                              decodeToFloat(c, type)),
                       type);
  return type == ElementType::F32
             ? a.builder->apply(Primitive::FFusedMulAdd, a.type(), {a, b, c})
             : emulateFusedMulAdd(a, b, c, type);
}

Scalar expand(SelectOp op, Operands operands) {
  return select(toCondition(operands[0].carrier), operands[1].carrier,
                operands[2].carrier);
}

/// Whatever lowers the op makes the check, once for each element.
Scalar expand(CheckOp, Operands operands) { return operands[0].carrier; }

Scalar expand(SumOp op, Operands operands) {
  return accumulate(operands[0], operands[1], op.getScale().convertToFloat(),
                    static_cast<int32_t>(op.getZeroPoint()));
}

integer::Rounding roundingOf(ShiftOp op) {
  switch (op.getRounding()) {
  case Rounding::Floor:
    return integer::Rounding::Floor;
  case Rounding::HalfUp:
    return integer::Rounding::HalfUp;
  case Rounding::HalfAway:
    return integer::Rounding::HalfAway;
  case Rounding::HalfEven:
    return integer::Rounding::HalfEven;
  }
  llvm_unreachable("unknown rounding");
}

Scalar expand(ShiftOp op, Operands operands) {
  auto [x, type] = operands[0];
  auto number = static_cast<int>(op.getAmount().value_or(0));
  if (isFloat(type)) {
    int exponent = op.getKind() == ShiftKind::Left ? number : -number;
    return encodeFloat(decodeToFloat(x, type) * std::ldexp(1.0F, exponent),
                       type);
  }

  TypedScalar amount =
      op.getAmounts() ? operands[1]
                      : TypedScalar{x.builder->i32(number), ElementType::S32};
  switch (op.getKind()) {
  case ShiftKind::Left:
    return integer::shiftLeft(x, type, amount);
  case ShiftKind::Right:
    return integer::shiftRight(x, type, amount, roundingOf(op));
  case ShiftKind::LogicalRight:
    return integer::shiftRightLogical(x, type, amount, roundingOf(op));
  }
  llvm_unreachable("unknown shift");
}

Scalar expand(FixedPointMultiplyOp op, Operands operands) {
  Scalar x = operands[0].carrier;
  Scalar multiplier = operands[1].carrier;
  switch (op.getRounding()) {
  case FixedPointRounding::Single:
    return integer::multiplyRoundingSingle(x, multiplier, operands[2]);
  case FixedPointRounding::Double:
    return integer::multiplyRoundingDouble(x, multiplier, operands[2]);
  case FixedPointRounding::Twice:
    return integer::multiplyRoundingTwice(x, multiplier, operands[2]);
  }
  llvm_unreachable("unknown rounding");
}

Scalar expand(ReorderOp op, Operands operands) {
  auto find = [&](const mlir::MutableOperandRange &optional) {
    mlir::OperandRange range = optional;
    return range.empty()
               ? std::nullopt
               : std::optional(operands[range.getBeginOperandIndex()]);
  };
  ElementType to = elementTypeOf(op.getResult());
  auto [value, from] =
      applyParameters({.input = operands[0],
                       .inputScale = find(op.getInputScaleMutable()),
                       .inputZeroPoint = find(op.getInputZeroPointMutable()),
                       .outputScale = find(op.getOutputScaleMutable()),
                       .outputZeroPoint = find(op.getOutputZeroPointMutable()),
                       .previous = find(op.getPreviousMutable()),
                       .beta = op.getBeta().convertToFloat()},
                      to);
  return op.getSaturate() ? convertSaturating(value, from, to)
                          : convert(value, from, to);
}

Scalar expand(CastOp op, Operands operands) {
  auto [x, from] = operands[0];
  return castElement(x, from, elementTypeOf(op.getResult()));
}

Scalar expand(BitcastOp op, Operands operands) {
  auto [x, from] = operands[0];
  return bitcastElement(x, from, elementTypeOf(op.getResult()));
}

/// An elementwise op among `Ops` that has no `expand` does not compile.
template <typename... Ops>
Scalar dispatch(mlir::Operation *op, Operands operands) {
  Scalar result;
  auto expandIf = [&]<typename Op>(Op typed) {
    if constexpr (Op::template hasTrait<ElementwiseOpInterface::Trait>())
      if (typed)
        result = expand(typed, operands);
  };
  (expandIf(mlir::dyn_cast<Ops>(op)), ...);
  return result;
}

} // namespace

bool isElementwise(mlir::Operation *op) {
  return mlir::isa<ElementwiseOpInterface>(op);
}

Scalar expandElementwise(mlir::Operation *op, llvm::ArrayRef<Scalar> operands) {
  if (!isElementwise(op))
    fail("expected an elementwise op, got ",
         op->getName().getStringRef().str());
  llvm::SmallVector<TypedScalar> typed;
  for (auto [carrier, tensor] : llvm::zip_equal(operands, op->getOperands())) {
    ElementType type = elementTypeOf(tensor);
    typed.push_back({normalize(carrier, type), type});
  }
  return dispatch<
#define GET_OP_LIST
#include "Graph/Ops.cpp.inc"
      >(op, typed);
}

} // namespace postfuse
