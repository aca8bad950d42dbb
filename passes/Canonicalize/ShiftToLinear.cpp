// Shifts as `eltwise linear`, which on integers rounds to even in `f32`.
//
// A right shift and its linear agree within some range, and neither ever
// decreases. So beyond an end of that range both give at least what they give
// at the end, and if a later clamp cuts off there, they agree on that side too.

#include "Canonicalize/Patterns.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <cmath>

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse::canonicalize {
namespace {

constexpr llvm::StringLiteral rewriteName = "shift-to-linear";

/// `f32` holds every integer up to 2^24, and every half up to 2^23.
constexpr int64_t floatPrecision = std::numeric_limits<float>::digits;
constexpr int64_t largestRightShift = floatPrecision - 1;

// The window of an integer tensor is an interval that it could be clamped to
// with no effect on the function's results. It follows from the tensor's users.

/// The window of the input of `op`, if that is a clip with finite bounds.
std::optional<Interval> findClipWindow(EltwiseOp op) {
  double low = std::floor(op.getAlpha().convertToDouble());
  double high = std::ceil(op.getBeta().convertToDouble());
  bool isClip = op.getAlgorithm() == Algorithm::Clip ||
                op.getAlgorithm() == Algorithm::ClipV2;
  if (!isClip || !std::isfinite(high - low) || low > high)
    return std::nullopt;
  return Interval{toInteger(low), toInteger(high)};
}

/// If `user` passes on the integers of `tensor`, the bounds that it puts on
/// them.
std::optional<Interval> findBoundsOfCopy(Operation *user, Value tensor) {
  if (!isGraphOp(user) || user->getNumResults() != 1)
    return std::nullopt;
  Value result = user->getResult(0);
  if (holdsFloats(result) || scalarTypeOf(result).isInteger(1))
    return std::nullopt;
  // The result's window lies within its type, which is where a reorder
  // saturates.
  Interval whole = Interval::of(scalarTypeOf(tensor));
  if (findViewed(result) == tensor ||
      (findConverted(result) == tensor &&
       (isa<ReorderOp>(user) ||
        isWidening(scalarTypeOf(tensor), scalarTypeOf(result)))))
    return whole;
  std::optional<Clamp> bound = findBound(result);
  if (!bound || bound->input != tensor)
    return std::nullopt;
  return Interval{std::isinf(bound->low) ? whole.low : toInteger(bound->low),
                  std::isinf(bound->high) ? whole.high
                                          : toInteger(bound->high)};
}

Interval findWindow(Value root) {
  // A copy has one input, so the copies form a tree that no other shift shares.
  SmallVector<Value> tree = {root};
  for (size_t next = 0; next < tree.size(); ++next)
    for (Operation *user : tree[next].getUsers())
      if (findBoundsOfCopy(user, tree[next]))
        tree.push_back(user->getResult(0));

  DenseMap<Value, Interval> windows;
  for (Value tensor : llvm::reverse(tree)) {
    Interval whole = Interval::of(scalarTypeOf(tensor));
    std::optional<Interval> window;
    for (Operation *user : tensor.getUsers()) {
      if (isa<tensor::DimOp>(user))
        continue;
      Interval seen = whole;
      if (std::optional<Interval> bounds = findBoundsOfCopy(user, tensor))
        seen = windows.at(user->getResult(0)).clampedTo(*bounds);
      else if (auto op = dyn_cast<EltwiseOp>(user))
        seen = findClipWindow(op).value_or(whole).clampedTo(whole);
      window = window ? window->join(seen) : seen;
    }
    windows.try_emplace(tensor, window.value_or(whole));
  }
  return windows.at(root);
}

/// A linear, and the inputs on which it equals a shift.
struct ExactLinear {
  float alpha;
  float beta;
  Interval domain;
};

ExactLinear linearForLeftShift(int64_t amount, Type type) {
  Interval results = Interval::of(type);
  Interval unwrapped{shiftRight(results.low, amount, Rounding::Floor),
                     shiftRight(results.high, amount, Rounding::Floor)};
  return {std::ldexp(1.0F, amount), 0,
          unwrapped.clampedTo(Interval::within(powerOfTwo(floatPrecision)))};
}

/// Half of the step between two scaled inputs moves each of them off the ties.
ExactLinear linearForRightShift(int64_t amount, Rounding rounding) {
  float step = std::ldexp(1.0F, -amount);
  if (rounding == Rounding::HalfEven)
    return {step, 0, Interval::within(powerOfTwo(floatPrecision))};
  return {step, rounding == Rounding::Floor ? step / 2 - 0.5F : step / 2,
          Interval::within(powerOfTwo(floatPrecision - 1) -
                           powerOfTwo(amount - 1))};
}

/// Why no linear stands for the right shift `op`, however small its input.
std::optional<std::string> whyNoLinear(ShiftOp op, int64_t amount,
                                       RangeAnalysis &ranges) {
  if (amount > largestRightShift)
    return "a linear is exact for shifts by up to " +
           std::to_string(largestRightShift) + ", and this one is by " +
           std::to_string(amount);
  bool isLogical = op.getKind() == ShiftKind::LogicalRight;
  if (!isLogical && op.getRounding() != Rounding::HalfAway)
    return std::nullopt;
  Interval input = ranges.of(op.getInput());
  if (input.low >= 0)
    return std::nullopt;
  return "the input lies in " + input.str() + ", and a linear " +
         (isLogical ? "shifts logically" : "rounds half away") +
         " only if it is not negative";
}

/// `domain`, with each end moved out to `whole` if `window` hides the results
/// beyond that end.
Interval extendByClamp(Interval domain, const Interval &whole,
                       const Interval &window, int64_t amount,
                       Rounding rounding) {
  if (shiftRight(domain.low, amount, rounding) <= window.low)
    domain.low = std::min(domain.low, whole.low);
  if (shiftRight(domain.high, amount, rounding) >= window.high)
    domain.high = std::max(domain.high, whole.high);
  return domain;
}

/// x >> n -> linear(2^-n, offset)(x)
/// x << n -> linear(2^n, 0)(x)
LogicalResult shiftToLinear(ShiftOp op, PatternRewriter &rewriter,
                            RangeAnalysis &ranges, bool force) {
  auto replace = [&](float alpha, float beta, const Twine &reason) {
    SmallString<16> offset;
    APFloat(beta).toString(offset);
    remarkMade(op, rewriteName,
               "it becomes eltwise linear with alpha 2^" +
                   Twine(std::ilogb(alpha)) + " and beta " + offset + ": " +
                   reason);
    return replaceResult(rewriter, op,
                         EltwiseOp::create(rewriter, op.getLoc(),
                                           Algorithm::Linear, op.getInput(),
                                           alpha, beta));
  };
  std::optional<int64_t> amount = findShiftAmount(op);
  if (!amount)
    return rewriter.notifyMatchFailure(op,
                                       "the amount varies, and a linear has "
                                       "one factor for all elements");
  if (*amount == 0) {
    remarkMade(op, "drop-identity", "the shift is by 0");
    return replaceResult(rewriter, op, op.getInput());
  }
  bool isLeft = op.getKind() == ShiftKind::Left;
  if (holdsFloats(op))
    return replace(std::ldexp(1.0F, isLeft ? *amount : -*amount), -0.0F,
                   "a shift of floats is a scaling");
  if (!isLeft)
    if (auto reason = whyNoLinear(op, *amount, ranges))
      return rewriter.notifyMatchFailure(op, *reason);

  Interval whole = Interval::of(scalarTypeOf(op));
  auto [alpha, beta, domain] =
      isLeft ? linearForLeftShift(*amount, scalarTypeOf(op))
             : linearForRightShift(*amount, op.getRounding());
  Interval window = findWindow(op);
  // A clamp does not help a left shift, which wraps.
  Interval needed =
      isLeft ? domain
             : extendByClamp(domain, whole, window, *amount, op.getRounding());
  if (needed.contains(whole) && !domain.contains(whole))
    return replace(alpha, beta,
                   "the result is clamped to " + window.str() +
                       ", which inputs in the exact range " + domain.str() +
                       " already fill");

  Interval found = ranges.of(op.getInput());
  std::string facts = "the input lies in " + found.str() +
                      ", and the linear is exact in " + needed.str();
  if (needed.contains(found))
    return replace(alpha, beta, facts);
  if (force)
    return replace(alpha, beta, "forced: " + facts);
  return rewriter.notifyMatchFailure(op, facts + " only");
}

} // namespace
} // namespace postfuse::canonicalize

void postfuse::populateShiftToLinearPatterns(RewritePatternSet &patterns,
                                             RewriteListener &listener,
                                             bool force) {
  addPattern(patterns, canonicalize::rewriteName, canonicalize::shiftToLinear,
             listener, force);
}
