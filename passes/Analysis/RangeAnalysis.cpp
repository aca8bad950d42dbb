#include "Analysis/RangeAnalysis.h"

#include "Analysis/Matchers.h"
#include "Graph/Functions.h"

#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse {
namespace {

Interval wholeRange(Value tensor) { return Interval::of(scalarTypeOf(tensor)); }

/// The range of `tensor`, if it holds `exact` but wraps on overflow.
Interval wrapped(const Interval &exact, Value tensor) {
  Interval whole = wholeRange(tensor);
  return whole.contains(exact) ? exact : whole;
}

Interval rangeOfLiteral(DenseIntElementsAttr literal) {
  Type type = literal.getElementType();
  if (literal.empty())
    return Interval::exactly(Integer(0));
  APInt low = *literal.begin();
  APInt high = low;
  auto less = [isSigned = !isUnsigned(type)](const APInt &x, const APInt &y) {
    return isSigned ? x.slt(y) : x.ult(y);
  };
  if (!literal.isSplat())
    for (const APInt &element : literal) {
      low = std::min(low, element, less);
      high = std::max(high, element, less);
    }
  return {toInteger(low, type), toInteger(high, type)};
}

/// The range of the sums of `(literal - zeroPoint) * other`: the terms of each
/// channel of the literal are bounded one by one. Nothing may overflow 64 bits.
Interval rangeOfLiteralSums(Factor factor, DenseIntElementsAttr literal,
                            const Interval &zeroPoint, const Interval &other) {
  ArrayRef<int64_t> shape = literal.getType().getShape();
  SmallVector<int64_t> channelStrides(shape.size());
  int64_t channels = 1;
  std::string letters = factor.letters();
  for (auto [letter, extent, stride] :
       llvm::zip(letters, shape, channelStrides))
    if (!factor.op.getProductAxes().isSummed(letter))
      stride = std::exchange(channels, channels * extent);

  auto ends = [](const Interval &range) {
    return std::pair(int64_t(range.low), int64_t(range.high));
  };
  auto [zeroLow, zeroHigh] = ends(zeroPoint);
  auto [otherLow, otherHigh] = ends(other);
  bool isSigned = !isUnsigned(literal.getElementType());
  std::vector<int64_t> lows(channels);
  std::vector<int64_t> highs(channels);
  SmallVector<int64_t> index(shape.size());
  int64_t channel = 0;
  for (const APInt &bits : literal) {
    int64_t element = isSigned ? bits.getSExtValue() : bits.getZExtValue();
    auto [low, high] = std::minmax(
        {(element - zeroLow) * otherLow, (element - zeroLow) * otherHigh,
         (element - zeroHigh) * otherLow, (element - zeroHigh) * otherHigh});
    lows[channel] += low;
    highs[channel] += high;
    for (size_t axis : llvm::reverse(llvm::seq(shape.size()))) {
      channel += channelStrides[axis];
      if (++index[axis] < shape[axis])
        break;
      channel -= std::exchange(index[axis], 0) * channelStrides[axis];
    }
  }
  return {Integer(*llvm::min_element(lows)),
          Integer(*llvm::max_element(highs))};
}

/// The range of `function` on `input`, evaluated as an eltwise on integers is.
/// The function is monotonic.
std::optional<Interval>
rangeThroughFloats(const Interval &input, function_ref<float(float)> function) {
  if (!Interval::within(powerOfTwo(63) - 1).contains(input))
    return std::nullopt;
  auto [low, high] =
      std::minmax({function(static_cast<float>(int64_t(input.low))),
                   function(static_cast<float>(int64_t(input.high)))});
  if (!std::isfinite(low) || !std::isfinite(high))
    return std::nullopt;
  auto rounded = [](float number) {
    APFloat value(number);
    value.roundToIntegral(APFloat::rmNearestTiesToEven);
    return toInteger(value.convertToDouble());
  };
  return Interval{rounded(low), rounded(high)};
}

} // namespace

Interval RangeAnalysis::of(Value tensor) {
  // Operands come first, so that `infer` never recurses deeply.
  SmallVector<Value> stack{tensor};
  while (!stack.empty()) {
    Value value = stack.back();
    size_t depth = stack.size();
    Operation *op = value.getDefiningOp();
    if (op && !known.contains(value) &&
        isa_and_present<GraphDialect>(op->getDialect()))
      for (Value operand : op->getOperands())
        if (isa<RankedTensorType>(operand.getType()) && !holdsFloats(operand) &&
            !known.contains(operand))
          stack.push_back(operand);
    if (stack.size() > depth)
      continue;
    stack.pop_back();
    if (!known.contains(value)) {
      Interval range = infer(value);
      known.try_emplace(value, range);
    }
  }
  return known.at(tensor);
}

void RangeAnalysis::forget(Operation *op) {
  SmallVector<Value> stale(op->getResults());
  while (!stale.empty())
    if (Value value = stale.pop_back_val(); known.erase(value))
      for (Operation *user : value.getUsers())
        llvm::append_range(stale, user->getResults());
}

Interval RangeAnalysis::infer(Value tensor) {
  if (DenseIntElementsAttr literal = findIntegerLiteral(tensor))
    return rangeOfLiteral(literal);
  if (Value viewed = findViewed(tensor))
    return of(viewed);
  Interval whole = wholeRange(tensor);
  Operation *producer = tensor.getDefiningOp();
  if (auto binary = dyn_cast_if_present<BinaryOp>(producer);
      binary && isComparison(binary.getKind()) && !holdsFloats(binary.getLhs()))
    return inferComparison(binary);
  if (!producer || scalarTypeOf(tensor).isInteger(1))
    return whole;
  return TypeSwitch<Operation *, Interval>(producer)
      .Case([&](BinaryOp op) { return inferBinary(op); })
      .Case([&](EltwiseOp op) { return inferEltwise(op); })
      .Case([&](ShiftOp op) { return inferShift(op); })
      .Case([&](FixedPointMultiplyOp op) { return inferFixedPoint(op); })
      .Case([&](InnerProductOp op) { return inferProduct(op); })
      .Case([&](ReduceOp op) { return inferReduce(op); })
      .Case(
          [&](SelectOp op) { return ofAny({op.getOnTrue(), op.getOnFalse()}); })
      .Case([&](CheckOp op) { return of(op.getInput()); })
      .Case([&](UpdateOp op) { return ofAny({op.getPart(), op.getWhole()}); })
      .Case([&](PadOp op) { return ofAny({op.getInput(), op.getValue()}); })
      .Case([&](ConcatOp op) { return ofAny(op.getInputs()); })
      .Case([&](GatherOp op) {
        // An axis that may be empty gives zeros.
        Interval data = of(op.getData());
        return shapeOf(op.getData())[op.getAxis()] > 0
                   ? data
                   : data.join(Interval::exactly(Integer(0)));
      })
      .Case([&](IotaOp op) {
        int64_t extent = shapeOf(op)[op.getAxis()];
        int64_t count = extent > 0 ? extent : maxTensorElements;
        return wrapped({Integer(0), Integer(count - 1)}, op);
      })
      .Case<CastOp, BitcastOp>([&](auto op) {
        return holdsFloats(op.getInput()) ? whole
                                          : wrapped(of(op.getInput()), op);
      })
      .Case([&](ReorderOp op) {
        return holdsFloats(op.getInput()) || op.hasParameters()
                   ? whole
                   : of(op.getInput()).clampedTo(whole);
      })
      .Default(whole);
}

Interval RangeAnalysis::ofAny(ValueRange tensors) {
  Interval range = of(tensors.front());
  for (Value tensor : tensors.drop_front())
    range = range.join(of(tensor));
  return range;
}

Interval RangeAnalysis::inferBinary(BinaryOp op) {
  Interval x = of(op.getLhs());
  Interval y = of(op.getRhs());
  switch (op.getKind()) {
  case BinaryKind::Add:
    return wrapped(x + y, op);
  case BinaryKind::Sub:
    return wrapped(x - y, op);
  case BinaryKind::Mul:
    return wrapped(x * y, op);
  case BinaryKind::Min:
    return {std::min(x.low, y.low), std::min(x.high, y.high)};
  case BinaryKind::Max:
    return {std::max(x.low, y.low), std::max(x.high, y.high)};
  case BinaryKind::Rem: {
    // It lies between zero and x, and below a divisor that cannot be zero.
    Interval towardZero = x.join(Interval::exactly(Integer(0)));
    return y.low > 0 ? towardZero.clampedTo(Interval::within(y.high - 1))
                     : towardZero;
  }
  case BinaryKind::Div:
    if (y.low <= 0)
      return wholeRange(op);
    return {std::min(x.low / y.low, x.low / y.high),
            std::max(x.high / y.low, x.high / y.high)};
  case BinaryKind::And:
    // The result's bits are among those of an operand that is not negative.
    if (y.low >= 0)
      return {Integer(0), y.high};
    return x.low >= 0 ? Interval{Integer(0), x.high} : wholeRange(op);
  default:
    return wholeRange(op);
  }
}

Interval RangeAnalysis::inferComparison(BinaryOp op) {
  Interval difference = of(op.getLhs()) - of(op.getRhs());
  bool mayHold = false;
  bool mayFail = false;
  auto consider = [&](bool isPossible, ArrayRef<BinaryKind> thenHolding) {
    bool holds = llvm::is_contained(thenHolding, op.getKind());
    (holds ? mayHold : mayFail) |= isPossible;
  };
  using enum BinaryKind;
  consider(difference.low < 0, {Lt, Le, Ne});
  consider(difference.low <= 0 && difference.high >= 0, {Le, Eq, Ge});
  consider(difference.high > 0, {Gt, Ge, Ne});
  return {Integer(mayFail ? 0 : 1), Integer(mayHold ? 1 : 0)};
}

Interval RangeAnalysis::inferEltwise(EltwiseOp op) {
  Interval x = of(op.getInput());
  Interval whole = wholeRange(op);
  float alpha = op.getAlpha().convertToFloat();
  float beta = op.getBeta().convertToFloat();
  auto throughFloats = [&](function_ref<float(float)> function) {
    if (!std::isfinite(alpha) || !std::isfinite(beta) || op.getFast())
      return whole;
    return rangeThroughFloats(x, function).value_or(whole).clampedTo(whole);
  };
  switch (op.getAlgorithm()) {
  case Algorithm::Relu:
    return alpha == 0 ? x.clampedTo({Integer(0), whole.high}) : whole;
  case Algorithm::Abs:
    return wrapped({Integer(0), std::max(-x.low, x.high)}, op);
  case Algorithm::Negate:
    return wrapped(-x, op);
  case Algorithm::Square:
    return wrapped(x * x, op);
  case Algorithm::LeadingZeros:
    return {Integer(0), Integer(scalarTypeOf(op).getIntOrFloatBitWidth())};
  case Algorithm::Linear:
    return throughFloats([&](float value) { return value * alpha + beta; });
  case Algorithm::Clip:
  case Algorithm::ClipV2:
    return throughFloats(
        [&](float value) { return std::min(std::max(value, alpha), beta); });
  default:
    return wholeRange(op);
  }
}

Interval RangeAnalysis::inferShift(ShiftOp op) {
  Interval x = of(op.getInput());
  int64_t width = scalarTypeOf(op).getIntOrFloatBitWidth();
  Interval amounts =
      op.getAmounts()
          ? of(op.getAmounts()).clampedTo({Integer(0), Integer(width - 1)})
          : Interval::exactly(Integer(op.getAmountAttr().getInt()));
  auto least = int64_t(amounts.low);
  auto most = int64_t(amounts.high);
  if (op.getKind() == ShiftKind::Left)
    return wrapped(x * Interval{powerOfTwo(least), powerOfTwo(most)}, op);

  if (op.getKind() == ShiftKind::LogicalRight && x.low < 0)
    x = {Integer(0), powerOfTwo(width) - 1};
  auto shiftedBy = [&](int64_t amount) {
    return Interval{shiftRight(x.low, amount, op.getRounding()),
                    shiftRight(x.high, amount, op.getRounding())};
  };
  return wrapped(shiftedBy(least).join(shiftedBy(most)), op);
}

Interval RangeAnalysis::inferFixedPoint(FixedPointMultiplyOp op) {
  Interval product = of(op.getInput()) * of(op.getMultiplier());
  auto least =
      int64_t(of(op.getShift()).clampedTo({Integer(0), Integer(62)}).low);
  // A larger shift is nearer to zero, and no rounding moves by more than one.
  Interval quotient{shiftRight(product.low, least, Rounding::Floor) - 1,
                    shiftRight(product.high, least, Rounding::Floor) + 1};
  return wrapped(quotient.join(Interval::within(Integer(1))), op);
}

Interval RangeAnalysis::inferProduct(InnerProductOp op) {
  Value bias = op.getBias();
  Interval whole = wholeRange(op);
  if (!sumsIntegers(op) || op.getSourceScale() || op.getWeightsScale() ||
      (bias && holdsFloats(bias)))
    return whole;
  Interval accumulator = Interval::of(integerSumType(op));
  std::optional<Interval> sum = ofSum(op);
  if (!sum || (bias && !accumulator.contains(of(bias))))
    return whole;
  Interval total = bias ? *sum + of(bias) : *sum;
  return accumulator.contains(total) ? total.clampedTo(whole) : whole;
}

Interval RangeAnalysis::inferReduce(ReduceOp op) {
  Integer terms(1);
  for (int64_t axis : op.getAxes()) {
    int64_t extent = shapeOf(op.getInput())[axis];
    // No elements give the identity, which is not in the input's range.
    if (extent <= 0 || op.getKind() == ReduceKind::Product)
      return wholeRange(op);
    terms *= extent;
  }
  Interval x = of(op.getInput());
  return op.getKind() == ReduceKind::Sum
             ? wrapped(x * Interval::exactly(terms), op)
             : x;
}

Interval RangeAnalysis::ofZeroPoint(Factor factor) {
  return factor.zeroPoint() ? of(factor.zeroPoint())
                            : Interval::exactly(Integer(0));
}

std::optional<Interval> RangeAnalysis::ofSum(InnerProductOp op) {
  std::optional<int64_t> terms = countTerms(op);
  if (!terms)
    return std::nullopt;
  auto centred = [&](Factor factor) {
    return of(factor.tensor()) - ofZeroPoint(factor);
  };
  Factor weights = Factor::weightsOf(op);
  Interval coarse = centred(weights.other()) * centred(weights) *
                    Interval::exactly(Integer(*terms));

  Interval machineRange = Interval::within(powerOfTwo(62));
  for (Factor factor : {weights, weights.other()}) {
    DenseIntElementsAttr literal = findIntegerLiteral(factor.tensor());
    if (literal && !literal.empty() && !literal.isSplat() &&
        machineRange.contains(coarse.join(of(factor.tensor()))
                                  .join(ofZeroPoint(factor))
                                  .join(centred(factor))
                                  .join(centred(factor.other()))))
      return rangeOfLiteralSums(factor, literal, ofZeroPoint(factor),
                                centred(factor.other()));
  }
  return coarse;
}

} // namespace postfuse
