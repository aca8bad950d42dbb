// Float arithmetic with splats as linears, and linears that merge.

#include "Canonicalize/Patterns.h"

#include <cmath>

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse::canonicalize {
namespace {

/// `x * alpha + beta`. Adding -0 changes nothing.
struct Linear {
  static Linear of(EltwiseOp op) {
    return {op.getAlpha().convertToFloat(), op.getBeta().convertToFloat()};
  }

  bool onlyMultiplies() const { return beta == 0 && std::signbit(beta); }

  float alpha = 1;
  float beta = -0.0F;
};

bool isPowerOfTwo(float number) {
  int exponent = 0;
  return std::abs(std::frexp(number, &exponent)) == 0.5F;
}

LogicalResult replaceByLinear(PatternRewriter &rewriter, Operation *op,
                              Value input, Linear linear, bool fast) {
  auto result = EltwiseOp::create(rewriter, op->getLoc(), Algorithm::Linear,
                                  input, linear.alpha, linear.beta);
  result.setFast(fast);
  return replaceResult(rewriter, op, result);
}

/// The linear that computes `operation`, if there is one.
std::optional<Linear> asLinear(BinaryKind kind, const SplatOperation &operation,
                               bool fast) {
  auto number = static_cast<float>(operation.number);
  switch (kind) {
  case BinaryKind::Mul:
    return Linear{.alpha = number};
  case BinaryKind::Add:
    return Linear{.beta = number};
  case BinaryKind::Sub:
    return operation.isNumberFirst ? Linear{-1, number}
                                   : Linear{.beta = -number};
  case BinaryKind::Div:
    if (!operation.isNumberFirst && std::isnormal(1 / number) &&
        (fast || isPowerOfTwo(number)))
      return Linear{.alpha = 1 / number};
    return std::nullopt;
  default:
    return std::nullopt;
  }
}

/// x * c -> linear(c, -0.0)(x)
/// x + c -> linear(1, c)(x)
LogicalResult raiseLinear(BinaryOp op, PatternRewriter &rewriter,
                          bool fastMath) {
  std::optional<SplatOperation> operation = findSplatOperation(op);
  if (!operation || !computesInF32(op) || !std::isfinite(operation->number))
    return failure();
  bool fast = fastMath || op.getFast();
  if (std::optional<Linear> linear = asLinear(op.getKind(), *operation, fast)) {
    remarkMade(op, "raise-linear",
               "the " + stringifyEnum(op.getKind()) + " is by a splat");
    return replaceByLinear(rewriter, op, operation->input, *linear, fast);
  }
  if (op.getKind() == BinaryKind::Div && !operation->isNumberFirst)
    return rewriter.notifyMatchFailure(op,
                                       "the divisor has no exact reciprocal");
  return failure();
}

/// Whether one linear in `f32` rounds as `first` and then `second` do.
bool composesExactly(Linear first, Linear second) {
  if (!first.onlyMultiplies())
    return false;
  if (std::abs(first.alpha) == 1 || std::abs(second.alpha) == 1)
    return true;
  // Scaling up by a power of two is exact unless it overflows, and then the
  // whole product does.
  return isPowerOfTwo(first.alpha) && std::abs(first.alpha) > 1 &&
         std::abs(second.alpha) > 1;
}

/// The linear that is `second` after `first`, if its numbers stay in range.
std::optional<Linear> compose(Linear first, Linear second) {
  Linear both{first.alpha * second.alpha,
              first.onlyMultiplies() ? second.beta
                                     : first.beta * second.alpha + second.beta};
  bool isZero = first.alpha == 0 || second.alpha == 0;
  if ((!isZero && !std::isnormal(both.alpha)) || !std::isfinite(both.beta))
    return std::nullopt;
  return both;
}

/// Why the linears `first` and `second` must stay apart.
std::optional<StringRef> whyNotFold(EltwiseOp first, EltwiseOp second) {
  if (!holdsFloats(first))
    return "the first linear rounds to an integer";
  if (!first->hasOneUse())
    return "the first linear has other uses";
  if (!compose(Linear::of(first), Linear::of(second)))
    return "the combined alpha or beta is out of the range of f32";
  if (first.getFast() && second.getFast())
    return std::nullopt;
  if (!scalarTypeOf(first).isF32())
    return "the first linear rounds to a narrow float; fast-math would drop "
           "that rounding";
  if (!composesExactly(Linear::of(first), Linear::of(second)))
    return "one linear would round differently; fast-math allows that";
  return std::nullopt;
}

/// linear(1, b)(linear(a, -0.0)(x)) -> linear(a, b)(x)
LogicalResult foldLinears(EltwiseOp op, PatternRewriter &rewriter) {
  EltwiseOp first = findEltwise(op.getInput(), Algorithm::Linear);
  if (op.getAlgorithm() != Algorithm::Linear || !first)
    return failure();
  if (std::optional<StringRef> reason = whyNotFold(first, op))
    return rewriter.notifyMatchFailure(op, *reason);
  bool fast = first.getFast() && op.getFast();
  remarkMade(op, "fold-linears",
             fast ? "both linears are fast" : "one linear keeps every bit");
  return replaceByLinear(rewriter, op, first.getInput(),
                         *compose(Linear::of(first), Linear::of(op)), fast);
}

/// linear(x) -> linear(x) fast, on floats
LogicalResult markFast(EltwiseOp op, PatternRewriter &rewriter) {
  if (op.getAlgorithm() != Algorithm::Linear || op.getFast() ||
      !holdsFloats(op))
    return failure();
  rewriter.modifyOpInPlace(op, [&] { op.setFast(true); });
  remarkMade(op, "mark-fast", "fast-math is on");
  return success();
}

} // namespace
} // namespace postfuse::canonicalize

void postfuse::populateFoldLinearPatterns(RewritePatternSet &patterns,
                                          bool fastMath) {
  addPattern(patterns, "raise-linear", canonicalize::raiseLinear, fastMath);
  if (fastMath)
    addPattern(patterns, "mark-fast", canonicalize::markFast);
  addPattern(patterns, "fold-linears", canonicalize::foldLinears);
}
