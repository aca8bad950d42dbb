#include "Compiler/Reference/Semantics.h"

#include <cmath>
#include <numbers>

namespace postfuse::reference {

using graph::Algorithm;

static double logistic(double x) { return 1 / (1 + std::exp(-x)); }

/// log(1 + e^x), with no overflow.
static double softplus(double x) {
  return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
}

/// `x * gate`, where a closed gate stops an infinity too.
template <typename Float> static Float gated(Float x, Float gate) {
  return gate == 0 ? std::copysign(Float{0}, x) : x * gate;
}

static float hardSigmoid(float x, float alpha, float beta) {
  float line = alpha == 0 ? beta : alpha * x + beta;
  return minimum(maximum(line, 0), 1);
}

static double geluTanh(double x) {
  constexpr double cubicWeight = 0.044715;
  double inner =
      std::sqrt(2 / std::numbers::pi) * (x + cubicWeight * x * x * x);
  // (1 + tanh(u)) / 2 is logistic(2u), which does not cancel for negative u.
  return gated(x, logistic(2 * inner));
}

float activate(Algorithm algorithm, float x, float alpha, float beta) {
  if (std::isnan(x))
    return x;
  // What is written with `x` rounds at each step, as its definition does. What
  // is written with `wide` rounds once.
  double wide = x;
  switch (algorithm) {
  case Algorithm::Relu:
    return alpha == 0 ? maximum(x, 0) : x > 0 ? x : alpha * x;
  case Algorithm::Elu:
    return x > 0 ? x : alpha * std::expm1(wide);
  case Algorithm::Linear:
    return alpha * x + beta;
  case Algorithm::Clip:
  case Algorithm::ClipV2:
    return minimum(maximum(x, alpha), beta);
  case Algorithm::Abs:
    return std::abs(x);
  case Algorithm::Square:
    return x * x;
  case Algorithm::Sqrt:
    return std::sqrt(x);
  case Algorithm::Exp:
    return std::exp(wide);
  case Algorithm::Log:
    return std::log(wide);
  case Algorithm::Tanh:
    return std::tanh(wide);
  case Algorithm::Logistic:
    return logistic(wide);
  case Algorithm::Swish:
    return gated(wide, logistic(alpha == 0 ? 0 : alpha * wide));
  case Algorithm::SoftRelu:
    return softplus(alpha * wide) / alpha;
  case Algorithm::Mish:
    return gated(wide, std::tanh(softplus(wide)));
  case Algorithm::GeluErf:
    return gated(wide, std::erfc(-wide / std::numbers::sqrt2) / 2);
  case Algorithm::GeluTanh:
    return geluTanh(wide);
  case Algorithm::HardSigmoid:
    return hardSigmoid(x, alpha, beta);
  case Algorithm::HardSwish:
    return gated(x, hardSigmoid(x, alpha, beta));
  case Algorithm::Pow:
    return alpha * static_cast<float>(std::pow(wide, double{beta}));
  case Algorithm::Round:
    return std::nearbyint(x);
  case Algorithm::Negate:
    return -x;
  case Algorithm::Floor:
    return std::floor(x);
  case Algorithm::Ceil:
    return std::ceil(x);
  case Algorithm::Erf:
    return std::erf(wide);
  case Algorithm::Rsqrt:
    return 1 / std::sqrt(wide);
  case Algorithm::Reciprocal:
    return 1 / x;
  case Algorithm::Sin:
    return std::sin(wide);
  case Algorithm::Cos:
    return std::cos(wide);
  case Algorithm::Trunc:
    return std::trunc(x);
  case Algorithm::RoundAway:
    return std::round(x);
  case Algorithm::Exp2:
    return std::exp2(wide);
  case Algorithm::Expm1:
    return std::expm1(wide);
  case Algorithm::Log2:
    return std::log2(wide);
  case Algorithm::Log1p:
    return std::log1p(wide);
  case Algorithm::Tan:
    return std::tan(wide);
  case Algorithm::Asin:
    return std::asin(wide);
  case Algorithm::Acos:
    return std::acos(wide);
  case Algorithm::Atan:
    return std::atan(wide);
  case Algorithm::Sinh:
    return std::sinh(wide);
  case Algorithm::Cosh:
    return std::cosh(wide);
  case Algorithm::Asinh:
    return std::asinh(wide);
  case Algorithm::Acosh:
    return std::acosh(wide);
  case Algorithm::Atanh:
    return std::atanh(wide);
  case Algorithm::Log10:
    return std::log10(wide);
  case Algorithm::Erfc:
    return std::erfc(wide);
  case Algorithm::Cbrt:
    return std::cbrt(wide);
  case Algorithm::LeadingZeros:
    break;
  }
  llvm_unreachable("the verifier allows leading_zeros only on integers");
}

} // namespace postfuse::reference
