// Shifts that round by adding a half, and the fixed-point multiplies built on
// them.

#include "Canonicalize/Patterns.h"

#include <cmath>

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse::canonicalize {
namespace {

/// Whether the two integer tensors are sure to hold the same numbers.
bool areSameAmounts(Value lhs, Value rhs) {
  lhs = stripWidenings(lhs);
  rhs = stripWidenings(rhs);
  std::optional<double> number = findNumber(lhs);
  return lhs == rhs || (number && number == findNumber(rhs));
}

/// The `n` for which `value` is `1 << n`, with a tensor `n`; else null.
Value findExponent(Value value) {
  auto op = value.getDefiningOp<ShiftOp>();
  if (!op || op.getKind() != ShiftKind::Left || findNumber(op.getInput()) != 1)
    return {};
  return op.getAmounts();
}

/// Whether each element of the literal `halves` is `2^amount / 2`.
bool areLiteralHalves(Value halves, Value amounts) {
  DenseIntElementsAttr halfLiteral = findIntegerLiteral(halves);
  DenseIntElementsAttr amountLiteral = findIntegerLiteral(amounts);
  if (!halfLiteral || !amountLiteral || shapeOf(halves) != shapeOf(amounts))
    return false;
  return llvm::all_of_zip(
      halfLiteral, amountLiteral, [](const APInt &half, const APInt &amount) {
        return amount.isZero()
                   ? half.isZero()
                   : half.isStrictlyPositive() && half.isPowerOf2() &&
                         amount == half.logBase2() + 1;
      });
}

/// Whether `term` is half of what `shift` divides by.
bool isHalfOfDivisor(Value term, ShiftOp shift, RangeAnalysis &ranges) {
  if (std::optional<int64_t> amount = findShiftAmount(shift))
    return *amount > 0 &&
           findNumber(stripWidenings(term)) == std::ldexp(0.5, *amount);
  // Outside these amounts a shift clamps, or `1 << n` is negative.
  Value amounts = shift.getAmounts();
  Interval range = ranges.of(amounts);
  int64_t width = scalarTypeOf(shift).getIntOrFloatBitWidth();
  if (range.low < 0 || range.high > width - 2)
    return false;

  // (1 << n) >> 1
  if (auto halving = term.getDefiningOp<ShiftOp>();
      halving && halving.getKind() != ShiftKind::Left &&
      halving.getRounding() == Rounding::Floor &&
      findShiftAmount(halving) == 1) {
    Value exponent = findExponent(halving.getInput());
    return exponent && areSameAmounts(exponent, amounts);
  }
  // 1 << (n - 1)
  if (Value exponent = findExponent(term)) {
    auto less = findSplatOperation(
        findBinary(stripWidenings(exponent), BinaryKind::Sub));
    return less && less->number == 1 && !less->isNumberFirst && range.low > 0 &&
           areSameAmounts(less->input, amounts);
  }
  return areLiteralHalves(stripWidenings(term), stripWidenings(amounts));
}

/// (x + 2^(n-1)) >> n -> x >> n rounding half_up
LogicalResult raiseRoundingShift(ShiftOp op, PatternRewriter &rewriter,
                                 RangeAnalysis &ranges) {
  BinaryOp sum = findBinary(op.getInput(), BinaryKind::Add);
  if (!sum || holdsFloats(op) || op.getKind() != ShiftKind::Right ||
      op.getRounding() != Rounding::Floor)
    return failure();
  for (auto [input, half] : bothOrders(sum)) {
    if (shapeOf(input) != shapeOf(sum) || !isHalfOfDivisor(half, op, ranges))
      continue;
    if (!Interval::of(scalarTypeOf(op))
             .contains(ranges.of(input) + ranges.of(half)))
      return rewriter.notifyMatchFailure(
          op, "adding a half to a value in " + ranges.of(input).str() +
                  " can wrap, and a rounding shift does not");
    rewriter.modifyOpInPlace(op, [&] {
      op.getInputMutable().set(input);
      op.setRounding(Rounding::HalfUp);
    });
    remarkMade(op, "raise-rounding-shift",
               "a half is added first, without overflow");
    return success();
  }
  return failure();
}

/// Past this shift, TOSA's double rounding adds or subtracts 2^30.
constexpr int64_t largestSingleRoundingShift = 31;
constexpr double doubleRoundingNudge = 1 << 30;
constexpr int64_t largestFixedPointShift = 62;

/// The terms of `input * multiplier + half + nudge`, in any association.
struct FixedPointTerms {
  static constexpr int mostTerms = 3;

  BinaryOp product;
  bool hasHalf = false;
  SelectOp nudge;
  /// Whether the nudge is added only where the shift asks for it.
  bool isNudgeGuarded = false;
};

/// For `select(n > 31, sum + nudge, sum)`, the `sum + nudge`; else null.
Value findGuardedSum(SelectOp select, ShiftOp shift) {
  auto guard =
      findSplatOperation(findBinary(select.getCondition(), BinaryKind::Gt));
  BinaryOp nudged = findBinary(select.getOnTrue(), BinaryKind::Add);
  if (!guard || guard->isNumberFirst ||
      guard->number != largestSingleRoundingShift || !nudged ||
      !shift.getAmounts() || !areSameAmounts(guard->input, shift.getAmounts()))
    return {};
  for (auto [sum, nudge] : bothOrders(nudged))
    if (sum == select.getOnFalse() && nudge.getDefiningOp<SelectOp>())
      return nudged;
  return {};
}

/// Sorts the terms that `shift` divides. None if one has no place.
std::optional<FixedPointTerms> findTerms(ShiftOp shift, RangeAnalysis &ranges) {
  FixedPointTerms terms{.hasHalf = shift.getRounding() == Rounding::HalfUp};
  Value sum = shift.getInput();
  if (auto select = sum.getDefiningOp<SelectOp>()) {
    sum = findGuardedSum(select, shift);
    terms.isNudgeGuarded = true;
  }
  if (!sum)
    return std::nullopt;

  SmallVector<Value> unsorted{sum};
  for (int count = 1; !unsorted.empty();) {
    Value term = unsorted.pop_back_val();
    if (BinaryOp add = findBinary(term, BinaryKind::Add);
        add && ++count <= FixedPointTerms::mostTerms)
      llvm::append_range(unsorted, add->getOperands());
    else if (!terms.product && findBinary(term, BinaryKind::Mul))
      terms.product = term.getDefiningOp<BinaryOp>();
    else if (!terms.nudge && term.getDefiningOp<SelectOp>())
      terms.nudge = term.getDefiningOp<SelectOp>();
    else if (!terms.hasHalf && isHalfOfDivisor(term, shift, ranges))
      terms.hasHalf = true;
    else
      return std::nullopt;
  }
  if (!terms.product || !terms.hasHalf)
    return std::nullopt;
  return terms;
}

/// Whether `nudge` is `input >= 0 ? 2^30 : -2^30`.
bool followsSignOf(SelectOp nudge, Value input) {
  auto comparison = nudge.getCondition().getDefiningOp<BinaryOp>();
  auto sign = findSplatOperation(comparison);
  if (!sign || sign->isNumberFirst || sign->number != 0 ||
      stripWidenings(sign->input) != stripWidenings(input))
    return false;
  BinaryKind kind = comparison.getKind();
  double onTrue =
      kind == BinaryKind::Ge ? doubleRoundingNudge : -doubleRoundingNudge;
  return (kind == BinaryKind::Ge || kind == BinaryKind::Lt) &&
         findNumber(nudge.getOnTrue()) == onTrue &&
         findNumber(nudge.getOnFalse()) == -onTrue;
}

/// Whether only the low 32 bits of `value` are used, or they are all it has.
bool needsOnly32Bits(Value value, RangeAnalysis &ranges) {
  Type i32 = IntegerType::get(value.getContext(), 32);
  auto truncates = [](Operation *user) {
    auto op = dyn_cast<CastOp>(user);
    return op && !holdsFloats(op) && !scalarTypeOf(op).isInteger(64);
  };
  return llvm::all_of(value.getUsers(), truncates) ||
         Interval::of(i32).contains(ranges.of(value));
}

Interval rangeOfAmounts(ShiftOp op, RangeAnalysis &ranges) {
  std::optional<int64_t> amount = findShiftAmount(op);
  return amount ? Interval::exactly(Integer(*amount))
                : ranges.of(op.getAmounts());
}

/// Why `op`, which divides `terms`, is not a fixed-point multiply.
std::optional<std::string> whyNotFixedPoint(ShiftOp op, FixedPointTerms terms,
                                            RangeAnalysis &ranges) {
  Interval narrow = Interval::of(IntegerType::get(op.getContext(), 32));
  for (Value factor : terms.product->getOperands())
    if (!narrow.contains(ranges.of(factor)))
      return "a factor lies in " + ranges.of(factor).str() +
             ", and must fit in 32 bits";
  Interval amounts = rangeOfAmounts(op, ranges);
  Interval allowed{Integer(terms.nudge && !terms.isNudgeGuarded
                               ? largestSingleRoundingShift + 1
                               : 0),
                   Integer(largestFixedPointShift)};
  if (!allowed.contains(amounts))
    return "the shift lies in " + amounts.str() + ", and must lie in " +
           allowed.str();
  if (!needsOnly32Bits(op, ranges))
    return "the result lies in " + ranges.of(op).str() +
           ", and more than its low 32 bits are used";
  return std::nullopt;
}

/// `tensor`, whose values fit, as `i32`.
Value createNarrowed(OpBuilder &builder, Location location, Value tensor) {
  Type i32 = builder.getI32Type();
  if (std::optional<double> number = findNumber(tensor);
      number && shapeOf(tensor).empty())
    return createNumber(builder, location, i32, *number);
  return CastOp::create(builder, location, withElementType(tensor, i32),
                        tensor);
}

/// (i64(x) * i64(m) + half [+ nudge]) >> n
///     -> i64(fixed_point_multiply(x, m, n))
LogicalResult raiseFixedPoint(ShiftOp op, PatternRewriter &rewriter,
                              RangeAnalysis &ranges) {
  if (!scalarTypeOf(op).isSignlessInteger(64) ||
      op.getKind() != ShiftKind::Right ||
      !llvm::is_contained({Rounding::Floor, Rounding::HalfUp},
                          op.getRounding()))
    return failure();
  std::optional<FixedPointTerms> terms = findTerms(op, ranges);
  if (!terms)
    return failure();
  for (auto [input, multiplier] : bothOrders(terms->product)) {
    if (shapeOf(input) != shapeOf(op) ||
        (terms->nudge && !followsSignOf(terms->nudge, input)))
      continue;
    if (auto reason = whyNotFixedPoint(op, *terms, ranges))
      return rewriter.notifyMatchFailure(op, *reason);

    Value narrowInput = createNarrowed(rewriter, op.getLoc(), input);
    Value narrowMultiplier = createNarrowed(rewriter, op.getLoc(), multiplier);
    std::optional<int64_t> amount = findShiftAmount(op);
    Value amounts = amount ? createNumber(rewriter, op.getLoc(),
                                          rewriter.getI32Type(), *amount)
                           : stripWidenings(op.getAmounts());
    auto rounding =
        terms->nudge ? FixedPointRounding::Double : FixedPointRounding::Single;
    Value result = FixedPointMultiplyOp::create(
        rewriter, op.getLoc(), narrowInput.getType(), narrowInput,
        narrowMultiplier, amounts, rounding);
    remarkMade(op, "raise-fixed-point",
               "the 64-bit arithmetic is a requantization with " +
                   stringifyEnum(rounding) + " rounding");
    return replaceResult(
        rewriter, op,
        CastOp::create(rewriter, op.getLoc(), op.getType(), result));
  }
  return failure();
}

} // namespace

void populateRequantizationPatterns(RewritePatternSet &patterns,
                                    RewriteListener &listener) {
  addPattern(patterns, "raise-fixed-point", raiseFixedPoint, listener);
  addPattern(patterns, "raise-rounding-shift", raiseRoundingShift, listener);
}

} // namespace postfuse::canonicalize
