// Shifts as `eltwise linear`, which on integers rounds to even in `f32`.
//
// A right shift and its linear agree within some range, and neither ever
// decreases. So beyond an end of that range both give at least what they give
// at the end, and if a later clamp cuts off there, they agree on that side too.

#include "Canonicalize/Matchers.h"
#include "Canonicalize/Rules.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Iterators.h"

#include <cmath>

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse::canonicalize {
namespace {

constexpr llvm::StringLiteral rewriteName = "shift-to-linear";

/// `f32` holds every integer up to 2^24, and every half up to 2^23.
constexpr int64_t floatPrecision = std::numeric_limits<float>::digits;
constexpr int64_t largestRightShift = floatPrecision - 1;

/// The window of an integer tensor is an interval that it could be clamped to
/// with no effect on the function's results.
class Windows {
public:
  explicit Windows(Operation *root) {
    root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
      if (isa_and_present<GraphDialect>(op->getDialect()))
        for (Value result : op->getResults())
          if (!holdsFloats(result))
            record(result);
    });
  }

  Interval of(Value tensor) const {
    auto found = windows.find(tensor);
    return found == windows.end() ? Interval::of(scalarTypeOf(tensor))
                                  : found->second;
  }

private:
  void record(Value tensor) {
    std::optional<Interval> window;
    for (Operation *user : tensor.getUsers()) {
      if (isa<tensor::DimOp>(user))
        continue;
      Interval seen = seenBy(user, tensor);
      window = window ? window->join(seen) : seen;
    }
    if (window)
      windows.try_emplace(tensor, *window);
  }

  /// The window of `tensor` as far as `user` is concerned.
  Interval seenBy(Operation *user, Value tensor) const {
    Interval whole = Interval::of(scalarTypeOf(tensor));
    if (!isa_and_present<GraphDialect>(user->getDialect()) ||
        user->getNumResults() != 1 || holdsFloats(user->getResult(0)))
      return whole;
    Value result = user->getResult(0);
    if (scalarTypeOf(result).isInteger(1))
      return whole;
    // The result's window lies within its type, which is where a reorder
    // saturates.
    if (findViewed(result) == tensor ||
        (findConverted(result) == tensor &&
         (isa<ReorderOp>(user) ||
          isWidening(scalarTypeOf(tensor), scalarTypeOf(result)))))
      return of(result).clampedTo(whole);
    if (std::optional<Clamp> bound = findBound(result);
        bound && bound->input == tensor)
      return of(result).clampedTo(
          {std::isinf(bound->low) ? whole.low : toInteger(bound->low),
           std::isinf(bound->high) ? whole.high : toInteger(bound->high)});
    if (auto op = dyn_cast<EltwiseOp>(user))
      return seenByClip(op).value_or(whole).clampedTo(whole);
    return whole;
  }

  static std::optional<Interval> seenByClip(EltwiseOp op) {
    double low = std::floor(op.getAlpha().convertToDouble());
    double high = std::ceil(op.getBeta().convertToDouble());
    bool isClip = op.getAlgorithm() == Algorithm::Clip ||
                  op.getAlgorithm() == Algorithm::ClipV2;
    if (!isClip || !std::isfinite(high - low) || low > high)
      return std::nullopt;
    return Interval{toInteger(low), toInteger(high)};
  }

  DenseMap<Value, Interval> windows;
};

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
Value shiftToLinear(ShiftOp op, Rewriter &rewriter, const Windows &windows,
                    bool force) {
  auto replace = [&](float alpha, float beta, const Twine &reason) {
    SmallString<16> offset;
    APFloat(beta).toString(offset);
    return rewriter.made(rewriteName,
                         "it becomes eltwise linear with alpha 2^" +
                             Twine(std::ilogb(alpha)) + " and beta " + offset +
                             ": " + reason,
                         EltwiseOp::create(rewriter, Algorithm::Linear,
                                           op.getInput(), alpha, beta));
  };
  std::optional<int64_t> amount = findShiftAmount(op);
  if (!amount)
    return rewriter.declined(rewriteName, "the amount varies, and a linear has "
                                          "one factor for all elements");
  if (*amount == 0)
    return rewriter.made("drop-identity", "the shift is by 0", op.getInput());
  bool isLeft = op.getKind() == ShiftKind::Left;
  if (holdsFloats(op))
    return replace(std::ldexp(1.0F, isLeft ? *amount : -*amount), -0.0F,
                   "a shift of floats is a scaling");
  if (!isLeft)
    if (auto reason = whyNoLinear(op, *amount, rewriter.ranges))
      return rewriter.declined(rewriteName, *reason);

  Interval whole = Interval::of(scalarTypeOf(op));
  auto [alpha, beta, domain] =
      isLeft ? linearForLeftShift(*amount, scalarTypeOf(op))
             : linearForRightShift(*amount, op.getRounding());
  // A clamp does not help a left shift, which wraps.
  Interval needed = isLeft ? domain
                           : extendByClamp(domain, whole, windows.of(op),
                                           *amount, op.getRounding());
  if (needed.contains(whole) && !domain.contains(whole))
    return replace(alpha, beta,
                   "the result is clamped to " + windows.of(op).str() +
                       ", which inputs in the exact range " + domain.str() +
                       " already fill");

  Interval found = rewriter.ranges.of(op.getInput());
  std::string facts = "the input lies in " + found.str() +
                      ", and the linear is exact in " + needed.str();
  if (needed.contains(found))
    return replace(alpha, beta, facts);
  if (force)
    return replace(alpha, beta, "forced: " + facts);
  return rewriter.declined(rewriteName, facts + " only");
}

} // namespace

void addShiftToLinearRules(RuleSet &rules, Operation *root, bool force) {
  rules.add<ShiftOp>([windows = std::make_shared<Windows>(root),
                      force](ShiftOp op, Rewriter &rewriter) {
    return shiftToLinear(op, rewriter, *windows, force);
  });
}

} // namespace postfuse::canonicalize
