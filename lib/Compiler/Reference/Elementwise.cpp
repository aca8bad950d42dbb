#include "Compiler/Reference/Semantics.h"
#include "Graph/Tensors.h"

#include <bit>
#include <cmath>

#include "llvm/ADT/APFloat.h"

namespace postfuse::reference {

using namespace graph;

/// `compute` of each element of the first operand of `op`.
static Array mapElements(mlir::Operation *op, const Frame &frame,
                         llvm::function_ref<Element(Element)> compute) {
  const Array &input = frame[op->getOperand(0)];
  return generate(
      elementTypeOf(op->getResult(0)), input.shape,
      [&](const Index &index) { return compute(at(input, index)); });
}

using Elements = llvm::ArrayRef<Element>;

/// `compute` of the elements that the operands of `op`, broadcast, have at each
/// index.
static Array zipElements(mlir::Operation *op, const Frame &frame,
                         llvm::function_ref<Element(Elements)> compute) {
  Shape shape = frame.broadcastShape(op->getOperands());
  std::vector<const Array *> operands;
  for (mlir::Value operand : op->getOperands())
    operands.push_back(&frame[operand]);
  std::vector<Element> elements;
  return generate(elementTypeOf(op->getResult(0)), shape,
                  [&](const Index &index) {
                    elements.clear();
                    for (const Array *operand : operands)
                      elements.push_back(alignedAt(*operand, index, shape));
                    return compute(elements);
                  });
}

/// The low 64 bits of the product, which may be too large even for Integer.
static Integer multiplyWrapping(Integer left, Integer right) {
  return static_cast<uint64_t>(left) * static_cast<uint64_t>(right);
}

/// The value of `algorithm`, if on integers it is an integer operation.
static std::optional<Integer> activateInteger(Algorithm algorithm,
                                              Element element, float alpha) {
  Integer x = element.integer();
  if (algorithm == Algorithm::Relu && alpha == 0)
    return std::max<Integer>(x, 0);
  if (algorithm == Algorithm::Abs)
    return x < 0 ? -x : x;
  if (algorithm == Algorithm::Negate)
    return -x;
  if (algorithm == Algorithm::Square)
    return multiplyWrapping(x, x);
  if (algorithm == Algorithm::LeadingZeros)
    return valueWidth(element.type()) - std::bit_width(element.bits());
  return std::nullopt;
}

/// The few algorithms that take f64.
static double activateDouble(Algorithm algorithm, double x) {
  switch (algorithm) {
  case Algorithm::Abs:
    return std::abs(x);
  case Algorithm::Negate:
    return -x;
  case Algorithm::Square:
    return x * x;
  case Algorithm::Sqrt:
    return std::sqrt(x);
  case Algorithm::Rsqrt:
    return 1 / std::sqrt(x);
  case Algorithm::Reciprocal:
    return 1 / x;
  case Algorithm::Round:
    return std::nearbyint(x);
  case Algorithm::Floor:
    return std::floor(x);
  case Algorithm::Ceil:
    return std::ceil(x);
  case Algorithm::Trunc:
    return std::trunc(x);
  default:
    llvm_unreachable("the verifier refuses this algorithm on f64");
  }
}

Array evaluate(EltwiseOp op, const Frame &frame) {
  Algorithm algorithm = op.getAlgorithm();
  float alpha = op.getAlpha().convertToFloat();
  float beta = op.getBeta().convertToFloat();
  return mapElements(op, frame, [&](Element x) {
    if (!isFloat(x.type()))
      if (std::optional<Integer> value = activateInteger(algorithm, x, alpha))
        return Element::wrap(x.type(), *value);
    if (x.type() == ElementType::F64)
      return Element::roundDouble(x.type(), activateDouble(algorithm, x.f64()));
    return Element::round(x.type(), activate(algorithm, x.f32(), alpha, beta));
  });
}

/// The kinds that are written alike on integers and on floats.
template <typename Number>
static Number combineNumbers(BinaryKind kind, Number left, Number right) {
  switch (kind) {
  case BinaryKind::Add:
    return left + right;
  case BinaryKind::Sub:
    return left - right;
  case BinaryKind::Eq:
    return left == right;
  case BinaryKind::Ne:
    return left != right;
  case BinaryKind::Lt:
    return left < right;
  case BinaryKind::Le:
    return left <= right;
  case BinaryKind::Gt:
    return left > right;
  case BinaryKind::Ge:
    return left >= right;
  default:
    llvm_unreachable("the verifier refuses this kind on this type");
  }
}

template <typename Real>
static Real combineFloats(BinaryKind kind, Real left, Real right) {
  switch (kind) {
  case BinaryKind::Mul:
    return left * right;
  case BinaryKind::Div:
    return left / right;
  case BinaryKind::Rem:
    return std::fmod(left, right);
  case BinaryKind::Atan2:
    return std::atan2(double{left}, double{right});
  case BinaryKind::Min:
    return minimum(left, right);
  case BinaryKind::Max:
    return maximum(left, right);
  case BinaryKind::Pow:
    return std::pow(double{left}, double{right});
  case BinaryKind::Prelu:
    return left >= 0 ? left : left * right;
  default:
    return combineNumbers(kind, left, right);
  }
}

static Integer combineIntegers(BinaryKind kind, Integer left, Integer right) {
  switch (kind) {
  case BinaryKind::Mul:
    return multiplyWrapping(left, right);
  case BinaryKind::Div:
    return right == 0 ? 0 : left / right;
  case BinaryKind::Rem:
    return right == 0 ? left : left % right;
  case BinaryKind::Min:
    return std::min(left, right);
  case BinaryKind::Max:
    return std::max(left, right);
  case BinaryKind::Prelu:
    return left >= 0 ? left : multiplyWrapping(left, right);
  case BinaryKind::And:
    return left & right;
  case BinaryKind::Or:
    return left | right;
  case BinaryKind::Xor:
    return left ^ right;
  default:
    return combineNumbers(kind, left, right);
  }
}

Array evaluate(BinaryOp op, const Frame &frame) {
  BinaryKind kind = op.getKind();
  ElementType type = elementTypeOf(op);
  return zipElements(op, frame, [&](Elements x) {
    if (x[0].type() == ElementType::F64)
      return Element::roundDouble(type,
                                  combineFloats(kind, x[0].f64(), x[1].f64()));
    if (isFloat(x[0].type()))
      return Element::round(type, combineFloats(kind, x[0].f32(), x[1].f32()));
    return Element::wrap(type,
                         combineIntegers(kind, x[0].integer(), x[1].integer()));
  });
}

Array evaluate(FmaOp op, const Frame &frame) {
  return zipElements(op, frame, [](Elements x) {
    llvm::APFloat result = x[0].real();
    result.fusedMultiplyAdd(x[1].real(), x[2].real(),
                            llvm::APFloat::rmNearestTiesToEven);
    return Element::wrap(x[0].type(), result.bitcastToAPInt().getZExtValue());
  });
}

Array evaluate(SelectOp op, const Frame &frame) {
  return zipElements(op, frame,
                     [](Elements x) { return x[0].bits() ? x[1] : x[2]; });
}

Array evaluate(CheckOp op, const Frame &frame) {
  const Array &input = frame[op.getInput()];
  const Array &condition = *frame.withShape(op.getCondition(), input.shape);
  forEachIndex(input.shape, [&](const Index &index) {
    if (at(condition, index).bits())
      return;
    Element element = at(input, index);
    std::string message = op.getMessage().str();
    if (input.type == ElementType::Bool)
      fail(message);
    if (isFloat(input.type))
      fail(message, ", got ", element.f32());
    if (isSignedInteger(input.type))
      fail(message, ", got ", static_cast<int64_t>(element.integer()));
    fail(message, ", got ", element.bits());
  });
  return input;
}

Array evaluate(SumOp op, const Frame &frame) {
  frame.withShape(op.getPrevious(), frame[op.getInput()].shape);
  float scale = op.getScale().convertToFloat();
  auto zeroPoint = static_cast<int32_t>(op.getZeroPoint());
  ElementType type = elementTypeOf(op);
  return zipElements(op, frame, [&](Elements x) {
    if (!isFloat(type))
      return Element::wrap(type, x[0].integer() + x[1].integer() - zeroPoint);
    float previous = x[1].f32() - static_cast<float>(zeroPoint);
    return Element::round(type, x[0].f32() + scale * previous);
  });
}

/// `value / 2^amount`, rounded.
static Integer divideByPower(Integer value, int amount, Rounding rounding) {
  Integer divisor = Integer{1} << amount;
  Integer below = value >> amount;
  Integer twiceRemainder = 2 * (value - below * divisor);
  if (rounding == Rounding::Floor || twiceRemainder < divisor)
    return below;
  if (twiceRemainder > divisor || rounding == Rounding::HalfUp)
    return below + 1;
  if (rounding == Rounding::HalfAway)
    return value < 0 ? below : below + 1;
  return below % 2 == 0 ? below : below + 1;
}

static Element shift(ShiftKind kind, Element x, int amount, Rounding rounding) {
  if (isFloat(x.type()))
    return Element::round(
        x.type(),
        std::ldexp(x.f32(), kind == ShiftKind::Left ? amount : -amount));
  if (kind == ShiftKind::Left)
    return Element::wrap(x.type(), x.bits() << amount);
  Integer value = kind == ShiftKind::Right ? x.integer() : x.bits();
  return Element::wrap(x.type(), divideByPower(value, amount, rounding));
}

static int clampAmount(Element amount, int most) {
  return std::clamp<Integer>(amount.integer(), 0, most);
}

Array evaluate(ShiftOp op, const Frame &frame) {
  ShiftKind kind = op.getKind();
  Rounding rounding = op.getRounding();
  std::optional<uint64_t> fixed = op.getAmount();
  return zipElements(op, frame, [&](Elements x) {
    int amount =
        fixed ? *fixed : clampAmount(x[1], valueWidth(x[0].type()) - 1);
    return shift(kind, x[0], amount, rounding);
  });
}

/// The multiplier is a fraction with this many bits.
static constexpr int fractionBits = 31;

static Integer multiplyFixedPoint(Integer x, Integer multiplier, int amount,
                                  FixedPointRounding rounding) {
  Integer product = x * multiplier;
  if (rounding == FixedPointRounding::Twice) {
    int first = std::min(amount, fractionBits);
    return divideByPower(divideByPower(product, first, Rounding::HalfUp),
                         amount - first, Rounding::HalfAway);
  }
  if (rounding == FixedPointRounding::Double && amount > fractionBits) {
    Integer half = Integer{1} << (fractionBits - 1);
    product += x < 0 ? -half : half;
  }
  return divideByPower(product, amount, Rounding::HalfUp);
}

Array evaluate(FixedPointMultiplyOp op, const Frame &frame) {
  FixedPointRounding rounding = op.getRounding();
  return zipElements(op, frame, [&](Elements x) {
    int amount = clampAmount(x[2], 2 * fractionBits);
    return Element::wrap(
        ElementType::S32,
        multiplyFixedPoint(x[0].integer(), x[1].integer(), amount, rounding));
  });
}

/// A reorder between integers that has only zero points.
static Array moveZeroPoint(ReorderOp op, const Frame &frame) {
  const Array &input = frame[op.getInput()];
  const Shape &shape = input.shape;
  const Array *from = frame.parameterOf(op.getInputZeroPoint(), shape);
  const Array *to = frame.parameterOf(op.getOutputZeroPoint(), shape);
  ElementType type = elementTypeOf(op);
  return generate(type, shape, [&](const Index &index) {
    Integer x = at(input, index).integer();
    if (from)
      x -= alignedAt(*from, index, shape).integer();
    if (to)
      x += alignedAt(*to, index, shape).integer();
    return Element::clamp(type, type == ElementType::Bool ? x != 0 : x);
  });
}

static Array requantize(ReorderOp op, const Frame &frame) {
  const Array &input = frame[op.getInput()];
  const Shape &shape = input.shape;
  const Array *inputZero = frame.parameterOf(op.getInputZeroPoint(), shape);
  const Array *inputScale = frame.parameterOf(op.getInputScale(), shape);
  const Array *previous = frame.withShape(op.getPrevious(), shape);
  const Array *outputScale = frame.parameterOf(op.getOutputScale(), shape);
  const Array *outputZero = frame.parameterOf(op.getOutputZeroPoint(), shape);
  float beta = op.getBeta().convertToFloat();
  bool saturate = op.getSaturate();
  ElementType type = elementTypeOf(op);
  return generate(type, shape, [&](const Index &index) {
    float x = at(input, index).f32();
    if (inputZero)
      x -= alignedAt(*inputZero, index, shape).f32();
    if (inputScale)
      x *= alignedAt(*inputScale, index, shape).f32();
    if (previous)
      x += beta * at(*previous, index).f32();
    if (outputScale)
      x /= alignedAt(*outputScale, index, shape).f32();
    if (outputZero)
      x += alignedAt(*outputZero, index, shape).f32();
    return Element::round(ElementType::F32, x).convert(type, saturate);
  });
}

Array evaluate(ReorderOp op, const Frame &frame) {
  ElementType type = elementTypeOf(op);
  bool saturate = op.getSaturate();
  if (!op.hasParameters())
    return mapElements(op, frame,
                       [&](Element x) { return x.convert(type, saturate); });
  bool needsFloats = isFloat(elementTypeOf(op.getInput())) || isFloat(type) ||
                     op.getInputScale() || op.getOutputScale() ||
                     op.getPrevious();
  return needsFloats ? requantize(op, frame) : moveZeroPoint(op, frame);
}

Array evaluate(CastOp op, const Frame &frame) {
  ElementType type = elementTypeOf(op);
  return mapElements(op, frame, [&](Element x) { return x.cast(type); });
}

Array evaluate(BitcastOp op, const Frame &frame) {
  ElementType type = elementTypeOf(op);
  return mapElements(op, frame,
                     [&](Element x) { return Element::wrap(type, x.bits()); });
}

} // namespace postfuse::reference
