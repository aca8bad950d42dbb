// Activations that exporters spell out. Each is a polynomial in its input `x`
// and in one transcendental `gate`, whose argument is a polynomial in `x`.

#include "Canonicalize/Patterns.h"
#include "Canonicalize/Polynomial.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse::canonicalize {
namespace {

constexpr Powers linearTerm{.x = 1};
constexpr Powers cubicTerm{.x = 3};
constexpr Powers gatedTerm{.x = 1, .gate = 1};

struct Activation {
  Algorithm algorithm;
  Value input;
  float alpha = 0;
};

/// In an 8-bit float, the roundings between the steps are most of the result.
bool holdsWideFloats(Value tensor) {
  return computesInF32(tensor) &&
         scalarTypeOf(tensor).getIntOrFloatBitWidth() > 8;
}

/// Whether `value` is `expected` in `x`, up to how its constants were rounded:
/// to the element type, or to the six digits that printers often give.
bool isApproximately(Value value, Value x, const Polynomial &expected) {
  double tolerance =
      std::max(1e-6, std::ldexp(1.0, 1 - precisionOf(scalarTypeOf(x))));
  std::optional<Polynomial> found = expandPolynomial(value, x);
  return found && std::ranges::equal(*found, expected, [&](auto lhs, auto rhs) {
           return lhs.first == rhs.first &&
                  std::abs(lhs.second / rhs.second - 1) <= tolerance;
         });
}

/// The `c` for which `value` is `c * x`.
std::optional<float> findFactor(Value value, Value x) {
  std::optional<Polynomial> found = expandPolynomial(value, x);
  if (!found || found->size() != 1 || !found->contains(linearTerm))
    return std::nullopt;
  auto factor = static_cast<float>(found->at(linearTerm));
  return std::isnormal(factor) ? std::optional(factor) : std::nullopt;
}

/// The `x` for which `value` is `softplus(x)`; else null.
Value findSoftplusInput(Value value) {
  EltwiseOp op = findEltwise(value, Algorithm::SoftRelu);
  return op && op.getAlpha().isExactlyValue(1) ? op.getInput() : Value();
}

/// The `y` for which `value` is `1 + exp(y)`; else null.
Value findExponentPlusOne(Value value) {
  auto sum = findSplatOperation(findBinary(value, BinaryKind::Add));
  EltwiseOp exp = sum ? findEltwise(sum->input, Algorithm::Exp) : nullptr;
  return exp && sum->number == 1 ? exp.getInput() : Value();
}

/// The activation of `x` that `value` computes with the help of `gate`.
std::optional<Activation> findGated(Value value, Value x, EltwiseOp gate) {
  using std::numbers::inv_sqrtpi;
  using std::numbers::sqrt2;
  constexpr double tanhScale = sqrt2 * inv_sqrtpi;
  constexpr double tanhCubicFactor = 0.044715;

  std::optional<Polynomial> outer = expandPolynomial(value, x, gate);
  Value argument = gate.getInput();
  Algorithm function = gate.getAlgorithm();
  if (outer == Polynomial{{linearTerm, 0.5}, {gatedTerm, 0.5}}) {
    if (function == Algorithm::Erf &&
        isApproximately(argument, x, {{linearTerm, 1 / sqrt2}}))
      return Activation{Algorithm::GeluErf, x};
    if (function == Algorithm::Tanh &&
        isApproximately(argument, x,
                        {{linearTerm, tanhScale},
                         {cubicTerm, tanhScale * tanhCubicFactor}}))
      return Activation{Algorithm::GeluTanh, x};
  } else if (outer == Polynomial{{gatedTerm, 1}}) {
    if (function == Algorithm::Tanh && findSoftplusInput(argument) == x)
      return Activation{Algorithm::Mish, x};
    if (std::optional<float> alpha = findFactor(argument, x);
        alpha && function == Algorithm::Logistic)
      return Activation{Algorithm::Swish, x, *alpha};
  }
  return std::nullopt;
}

/// x/2 * (1 + erf(x / sqrt 2)) -> gelu_erf(x), and so for gelu_tanh
/// x * logistic(a * x) -> swish(x) alpha a
/// x * tanh(softplus(x)) -> mish(x)
std::optional<Activation> findGatedActivation(BinaryOp op) {
  SmallVector<Value> parts = collectSubexpressions(op);
  for (Value part : parts) {
    auto gate = part.getDefiningOp<EltwiseOp>();
    if (!gate || !llvm::is_contained(
                     {Algorithm::Erf, Algorithm::Tanh, Algorithm::Logistic},
                     gate.getAlgorithm()))
      continue;
    Value softplusInput = findSoftplusInput(gate.getInput());
    for (Value x :
         collectSubexpressions(softplusInput ? softplusInput : gate.getInput()))
      if (llvm::is_contained(parts, x))
        if (std::optional<Activation> activation = findGated(op, x, gate))
          return activation;
  }
  return std::nullopt;
}

/// 1 / (1 + exp(-x)) -> logistic(x)
std::optional<Activation> findLogistic(Value denominator) {
  if (Value exponent = findExponentPlusOne(denominator))
    for (Value x : collectSubexpressions(exponent))
      if (findFactor(exponent, x) == -1)
        return Activation{Algorithm::Logistic, x};
  return std::nullopt;
}

/// x / (1 + exp(-a * x)) -> swish(x) alpha a
/// exp(x) / (1 + exp(x)) -> logistic(x)
std::optional<Activation> findQuotient(Value numerator, Value denominator) {
  if (findNumber(numerator) == 1)
    return findLogistic(denominator);
  Value exponent = findExponentPlusOne(denominator);
  if (!exponent)
    return std::nullopt;
  if (std::optional<float> factor = findFactor(exponent, numerator))
    return Activation{Algorithm::Swish, numerator, -*factor};
  if (EltwiseOp exp = findEltwise(numerator, Algorithm::Exp);
      exp && exp.getInput() == exponent)
    return Activation{Algorithm::Logistic, exponent};
  return std::nullopt;
}

std::optional<Activation> findActivation(BinaryOp op) {
  if (op.getKind() == BinaryKind::Div)
    if (auto activation = findQuotient(op.getLhs(), op.getRhs()))
      return activation;
  return findGatedActivation(op);
}

/// log(1 + exp(x)) -> soft_relu(x) alpha 1
std::optional<Activation> findActivation(EltwiseOp op) {
  Value x;
  if (op.getAlgorithm() == Algorithm::Reciprocal)
    return findLogistic(op.getInput());
  if (op.getAlgorithm() == Algorithm::Log)
    x = findExponentPlusOne(op.getInput());
  if (EltwiseOp exp = findEltwise(op.getInput(), Algorithm::Exp);
      exp && op.getAlgorithm() == Algorithm::Log1p)
    x = exp.getInput();
  if (!x)
    return std::nullopt;
  return Activation{Algorithm::SoftRelu, x, 1};
}

/// select(x > 20, x, softplus(x)) -> softplus(x)
///
/// Frameworks guard the formula against overflow, which our softplus has not.
std::optional<Activation> findActivation(SelectOp op) {
  // From here on, softplus(x) rounds to x in `f32`.
  constexpr double leastThreshold = 15;
  auto guard =
      findSplatOperation(findBinary(op.getCondition(), BinaryKind::Gt));
  Value x = op.getOnTrue();
  if (!guard || guard->isNumberFirst || guard->input != x ||
      !(guard->number >= leastThreshold) ||
      findSoftplusInput(op.getOnFalse()) != x)
    return std::nullopt;
  return Activation{Algorithm::SoftRelu, x, 1};
}

template <typename Op>
LogicalResult raiseActivation(Op op, PatternRewriter &rewriter) {
  std::optional<Activation> activation =
      holdsWideFloats(op) ? findActivation(op) : std::nullopt;
  if (!activation || shapeOf(activation->input) != shapeOf(op))
    return failure();
  auto [algorithm, input, alpha] = *activation;
  remarkMade(op, "raise-activation",
             "the ops spell out " + stringifyEnum(algorithm));
  return replaceResult(
      rewriter, op,
      EltwiseOp::create(rewriter, op.getLoc(), algorithm, input, alpha));
}

} // namespace

void populateActivationPatterns(RewritePatternSet &patterns) {
  addPattern(patterns, "raise-activation", raiseActivation<BinaryOp>);
  addPattern(patterns, "raise-activation", raiseActivation<EltwiseOp>);
  addPattern(patterns, "raise-activation", raiseActivation<SelectOp>);
}

} // namespace postfuse::canonicalize
