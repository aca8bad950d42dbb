// Float arithmetic with splats as linears, and linears that merge.

#include "Canonicalize/Matchers.h"
#include "Canonicalize/Rules.h"

#include <cmath>

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse::canonicalize {
namespace {

constexpr llvm::StringLiteral foldName = "fold-linears";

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

Value createLinear(Rewriter &rewriter, Value input, Linear linear, bool fast) {
  auto op = EltwiseOp::create(rewriter, Algorithm::Linear, input, linear.alpha,
                              linear.beta);
  op.setFast(fast);
  return op;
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
Value raiseLinear(BinaryOp op, Rewriter &rewriter, bool fastMath) {
  std::optional<SplatOperation> operation = findSplatOperation(op);
  if (!operation || !holdsFloats(op) || !std::isfinite(operation->number))
    return {};
  bool fast = fastMath || op.getFast();
  if (std::optional<Linear> linear = asLinear(op.getKind(), *operation, fast))
    return rewriter.made(
        "raise-linear", "the " + stringifyEnum(op.getKind()) + " is by a splat",
        createLinear(rewriter, operation->input, *linear, fast));
  if (op.getKind() == BinaryKind::Div && !operation->isNumberFirst)
    return rewriter.declined("raise-linear",
                             "the divisor has no exact reciprocal");
  return {};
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
Value foldLinears(EltwiseOp op, Rewriter &rewriter) {
  EltwiseOp first = findEltwise(op.getInput(), Algorithm::Linear);
  if (op.getAlgorithm() != Algorithm::Linear || !first)
    return {};
  if (std::optional<StringRef> reason = whyNotFold(first, op))
    return rewriter.declined(foldName, *reason);
  bool fast = first.getFast() && op.getFast();
  return rewriter.made(
      foldName, fast ? "both linears are fast" : "one linear keeps every bit",
      createLinear(rewriter, first.getInput(),
                   *compose(Linear::of(first), Linear::of(op)), fast));
}

/// linear(x) -> linear(x) fast, on floats
Value markFast(EltwiseOp op, Rewriter &rewriter) {
  if (op.getAlgorithm() != Algorithm::Linear || op.getFast() ||
      !holdsFloats(op))
    return {};
  op.setFast(true);
  return rewriter.made("mark-fast", "fast-math is on", op);
}

} // namespace

void addLinearRules(RuleSet &rules, bool fastMath) {
  rules.add<BinaryOp>([fastMath](BinaryOp op, Rewriter &rewriter) {
    return raiseLinear(op, rewriter, fastMath);
  });
  if (fastMath)
    rules.add(markFast);
  rules.add(foldLinears);
}

} // namespace postfuse::canonicalize
