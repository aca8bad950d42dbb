// Measures each function against f64, and prints the table of
// docs/numerics.md. POSTFUSE_SAMPLES sets how many arguments are tried.

#include "Core/Scalar/ScalarOps.h"
#include "Expand/Activations.h"
#include "Expand/Exponential.h"
#include "Expand/Hyperbolic.h"
#include "Expand/Logarithm.h"
#include "Expand/Remainder.h"
#include "Expand/Trigonometry.h"
#include "Formula.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <random>

namespace postfuse::test {
namespace {

using enum ElementType;

struct Function {
  const char *name;
  Scalar (*formula)(Scalar);
  double (*exact)(double);
  /// The documented bound in ULP, whether FMulAdd is fused or not.
  double bound;
  /// On all floats, a smaller result is judged in the ULP of this one.
  double floor = 0;
};

double exactLogistic(double x) { return 1 / (1 + std::exp(-x)); }

double exactSoftRelu(double x) {
  return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
}

/// x * gate, with its limit where the gate is closed.
double gated(double x, double gate) { return gate == 0 ? 0 : x * gate; }

double exactGeluTanh(double x) {
  return gated(x, exactLogistic(std::sqrt(8 / std::numbers::pi) *
                                (x + 0.044715 * x * x * x)));
}

double exactGeluErf(double x) {
  return gated(x, std::erfc(-x / std::numbers::sqrt2) / 2);
}

const auto functions = std::to_array<Function>({
    {"exp", exp, std::exp, 1.3},
    {"exp2", exp2, std::exp2, 1.3},
    {"expm1", expm1, std::expm1, 2},
    {"log", log, std::log, 1.5},
    {"log2", log2, std::log2, 2.5},
    {"log1p", log1p, std::log1p, 2},
    {"sin", sin, std::sin, 2.5},
    {"cos", cos, std::cos, 2.5},
    {"tanh", tanh, std::tanh, 1.1},
    {"erf", erf, std::erf, 2.5},
    {"tan", tan, std::tan, 4},
    {"asin", asin, std::asin, 2.5},
    {"acos", acos, std::acos, 1.3},
    {"atan", atan, std::atan, 1.8},
    {"sinh", sinh, std::sinh, 2},
    {"cosh", cosh, std::cosh, 1.6},
    {"asinh", asinh, std::asinh, 2.5},
    {"acosh", acosh, std::acosh, 2.5},
    {"atanh", atanh, std::atanh, 2.5},
    {"log10", log10, std::log10, 2.5},
    {"erfc", erfc, std::erfc, 5},
    {"cbrt", cbrt, std::cbrt, 0.8},
    {"logistic", logistic, exactLogistic, 3},
    {"elu", [](Scalar x) { return elu(x, 1); },
     [](double x) { return x > 0 ? x : std::expm1(x); }, 1.2},
    {"swish", [](Scalar x) { return swish(x, 1); },
     [](double x) { return gated(x, exactLogistic(x)); }, 3.5, 0x1p-118},
    {"soft_relu", [](Scalar x) { return softRelu(x, 1); }, exactSoftRelu, 2.5},
    {"mish", mish,
     [](double x) { return gated(x, std::tanh(exactSoftRelu(x))); }, 4,
     0x1p-118},
    {"gelu_tanh", geluTanh, exactGeluTanh, 15, 1},
    {"gelu_erf", geluErf, exactGeluErf, 35, 1},
});

int sampleCount() {
  const char *setting = std::getenv("POSTFUSE_SAMPLES");
  return setting ? std::stoi(setting) : 10000;
}

/// The distance in units of the last place of `exact`, or of `floor` if that is
/// larger. A wrong NaN or infinity is infinitely far.
double errorInUlp(float found, double exact, double floor = 0) {
  auto rounded = static_cast<float>(exact);
  if (!std::isfinite(rounded) || !std::isfinite(found))
    return found == rounded || (std::isnan(found) && std::isnan(rounded))
               ? 0
               : INFINITY;
  int exponent = std::ilogb(std::max({std::abs(exact), floor, 0x1p-126}));
  return std::ldexp(std::abs(found - exact), 23 - exponent);
}

Formula formulaOf(Scalar (*function)(Scalar)) {
  return {{F32}, [&](const auto &x) { return function(x[0]); }};
}

float at(const Formula &formula, float x, MulAdd mulAdd = MulAdd::Fused) {
  return bitsToFloat(formula({floatToBits(x)}, mulAdd));
}

std::vector<float> evenlySpread(double limit, int count) {
  std::vector<float> samples;
  samples.reserve(count);
  for (int i = 0; i < count; ++i)
    samples.push_back(static_cast<float>(limit * (2.0 * i / (count - 1) - 1)));
  return samples;
}

/// Special values, random bits, and the range in which exponentials overflow.
std::vector<float> allKindsOfFloats(int count) {
  std::vector<float> samples = evenlySpread(160, count / 4);
  for (float x : evenlySpread(12, count / 4))
    samples.push_back(x);
  for (uint64_t bits : awkwardCarriers(F32, count / 2))
    samples.push_back(bitsToFloat(bits));
  return samples;
}

TEST(Accuracy, StaysWithinTheDocumentedBounds) {
  std::vector<float> central = evenlySpread(3, sampleCount());
  std::vector<float> global = allKindsOfFloats(sampleCount());
  std::puts(
      "| Function | Steps | Bound | [-3, 3] | Without FMA | All floats |");
  for (const Function &function : functions) {
    Formula formula = formulaOf(function.formula);
    auto worst = [&](std::span<float> samples, MulAdd mulAdd, double floor) {
      double error = 0;
      for (float x : samples)
        error = std::max(error, errorInUlp(at(formula, x, mulAdd),
                                           function.exact(x), floor));
      return error;
    };
    double fused = worst(central, MulAdd::Fused, 0);
    double unfused = worst(central, MulAdd::Unfused, 0);
    double anywhere = std::max(worst(global, MulAdd::Fused, function.floor),
                               worst(global, MulAdd::Unfused, function.floor));
    std::printf("| `%s` | %d | %g | %.2f | %.2f | %.2f |\n", function.name,
                formula.steps(), function.bound, fused, unfused, anywhere);
    EXPECT_LE(std::max({fused, unfused, anywhere}), function.bound)
        << function.name;
    // Judged beside 1, the error is an absolute one.
    if (function.floor == 1) {
      EXPECT_LE(anywhere, 2) << function.name;
    }
  }
}

TEST(Accuracy, TanhIsWithinOneUlpWithFMA) {
  Formula formula = formulaOf(tanh);
  for (float x : evenlySpread(1.5, sampleCount()))
    ASSERT_LE(errorInUlp(at(formula, x), std::tanh(double{x})), 1) << x;
}

TEST(Accuracy, InfinitiesGiveExactlyTheLimit) {
  for (const Function &function : functions)
    for (float x : {-INFINITY, INFINITY, NAN})
      for (MulAdd mulAdd : {MulAdd::Fused, MulAdd::Unfused})
        EXPECT_EQ(errorInUlp(at(formulaOf(function.formula), x, mulAdd),
                             static_cast<float>(function.exact(x))),
                  0)
            << function.name << " of " << x;
}

TEST(Accuracy, TinyArgumentsComeThrough) {
  for (auto *function : std::to_array<Scalar (*)(Scalar)>(
           {sin, tan, asin, atan, sinh, tanh, asinh, atanh, expm1, log1p}))
    for (float x : {0.0F, -0.0F, 0x1p-149F, -0x3p-149F, 1e-30F})
      EXPECT_EQ(floatToBits(at(formulaOf(function), x)), floatToBits(x));
  EXPECT_FLOAT_EQ(at(formulaOf(geluErf), 0x1p-130F), 0x1p-131F);
  EXPECT_EQ(at(formulaOf(geluTanh), 0x1p-130F), 0x1p-131F);
}

TEST(Accuracy, TheExponentialOfAttentionDiffersOnlyInSubnormals) {
  Formula full = formulaOf(exp), shorter = formulaOf(expOfNegative);
  for (int step = 0; step < 87'000; ++step)
    ASSERT_EQ(at(shorter, step * -1e-3F), at(full, step * -1e-3F)) << step;
  for (float x : {-87.7F, -100.0F, -1e30F, -INFINITY})
    EXPECT_EQ(at(shorter, x), 0);
  EXPECT_TRUE(std::isnan(at(shorter, NAN)));
}

TEST(Accuracy, PowersOfTwoAreExact) {
  Formula power = formulaOf(exp2);
  Formula logarithm = formulaOf(log2);
  for (int n = -149; n < 128; ++n) {
    EXPECT_EQ(at(power, n), std::ldexp(1.0F, n));
    EXPECT_EQ(at(logarithm, std::ldexp(1.0F, n)), n);
  }
}

TEST(Accuracy, PowersOfTenAndCubesAreExact) {
  Formula logarithm = formulaOf(log10);
  Formula root = formulaOf(cbrt);
  for (MulAdd mulAdd : {MulAdd::Fused, MulAdd::Unfused}) {
    for (int n = 0; n <= 10; ++n)
      EXPECT_EQ(at(logarithm, std::pow(10.0F, n), mulAdd), n);
    for (int n = -255; n <= 255; ++n)
      EXPECT_EQ(at(root, n * n * n, mulAdd), n);
  }
}

TEST(Accuracy, LandmarksAreExact) {
  EXPECT_EQ(at(formulaOf(cosh), 0), 1);
  EXPECT_EQ(at(formulaOf(erfc), 0), 1);
  EXPECT_EQ(at(formulaOf(acosh), 1), 0);
  EXPECT_EQ(at(formulaOf(acos), 1), 0);
  EXPECT_EQ(at(formulaOf(acos), -1), std::numbers::pi_v<float>);
  EXPECT_EQ(at(formulaOf(asin), 1), std::numbers::pi_v<float> / 2);
  EXPECT_EQ(at(formulaOf(atanh), -1), -INFINITY);
}

TEST(Accuracy, SineAndCosineNearTheirZeros) {
  std::vector<float> samples = {0x1.F37C8Ap95F, 0x1.47D0FEp34F, 0x1.F9CBE2p7F};
  for (int quarter = 1; quarter < 2000; ++quarter)
    samples.push_back(static_cast<float>(quarter * std::numbers::pi / 2));
  Formula sine = formulaOf(sin);
  Formula cosine = formulaOf(cos);
  for (float x : samples) {
    EXPECT_LE(errorInUlp(at(sine, x), std::sin(double{x})), 2.5) << x;
    EXPECT_LE(errorInUlp(at(cosine, x), std::cos(double{x})), 2.5) << x;
  }
}

constexpr double powBound = 5;

TEST(Accuracy, PowOverItsWholeRange) {
  Formula power({F32, F32}, [](const auto &x) { return pow(x[0], x[1]); });
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  std::uniform_real_distribution<double> exponents(-149, 127.9);
  std::array<double, 2> worst = {};
  for (int i = 0; i < sampleCount(); ++i) {
    // A base near 1 with a large exponent is the hardest case.
    auto x =
        static_cast<float>(std::exp2(exponents(random) / (i % 2 ? 1 : 128)));
    auto y = static_cast<float>(exponents(random) / std::log2(x));
    for (MulAdd mulAdd : {MulAdd::Fused, MulAdd::Unfused}) {
      float found =
          bitsToFloat(power({floatToBits(x), floatToBits(y)}, mulAdd));
      double &error = worst[mulAdd == MulAdd::Unfused];
      error = std::max(error, errorInUlp(found, std::pow(double{x}, y)));
    }
  }
  std::printf("pow: %d steps, %.2f ULP, %.2f without FMA\n", power.steps(),
              worst[0], worst[1]);
  EXPECT_LE(std::max(worst[0], worst[1]), powBound);
}

TEST(Accuracy, PowHasTheSpecialCasesOfC) {
  std::vector<float> values = {2, -2, 5, -4, 0x1p24F - 1, 1 - 0x1p-24F};
  for (uint64_t bits : awkwardCarriers(F32, 10))
    values.push_back(bitsToFloat(bits));
  Formula varying({F32, F32}, [](const auto &x) { return pow(x[0], x[1]); });
  for (float y : values) {
    Formula fixed(
        {F32}, [&](const auto &x) { return pow(x[0], constantLike(x[0], y)); });
    for (float x : values) {
      double exact = std::pow(std::isnan(x) ? NAN : double{x},
                              std::isnan(y) ? NAN : double{y});
      for (float found :
           {at(fixed, x),
            bitsToFloat(varying({floatToBits(x), floatToBits(y)}))}) {
        EXPECT_LE(errorInUlp(found, exact), powBound) << x << " ^ " << y;
        EXPECT_TRUE(std::isnan(exact) ||
                    std::signbit(found) == std::signbit(exact))
            << x << " ^ " << y;
      }
    }
  }
}

/// Each pair of special values, and then random pairs, half of them of like
/// size.
std::vector<std::array<float, 2>> allKindsOfPairs(int count) {
  std::vector<std::array<float, 2>> pairs;
  std::vector<uint64_t> special = awkwardCarriers(F32, 10);
  for (uint64_t a : special)
    for (uint64_t b : special)
      pairs.push_back({bitsToFloat(a), bitsToFloat(b)});
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  for (int i = 0; i < count; ++i) {
    uint64_t a = random();
    uint64_t b = i % 2 ? random() : a ^ (random() & 0x81FFFFFF);
    pairs.push_back({bitsToFloat(a), bitsToFloat(b)});
  }
  return pairs;
}

TEST(Accuracy, Atan2InEveryQuadrant) {
  Formula angle({F32, F32}, [](const auto &x) { return atan2(x[0], x[1]); });
  double worst = 0;
  for (auto [y, x] : allKindsOfPairs(sampleCount()))
    for (MulAdd mulAdd : {MulAdd::Fused, MulAdd::Unfused}) {
      float found =
          bitsToFloat(angle({floatToBits(y), floatToBits(x)}, mulAdd));
      worst = std::max(worst, errorInUlp(found, std::atan2(double{y}, x)));
      ASSERT_TRUE(std::isnan(found) || std::signbit(found) == std::signbit(y))
          << y << ", " << x;
    }
  std::printf("atan2: %d steps, %.2f ULP\n", angle.steps(), worst);
  EXPECT_LE(worst, 2.5);
}

TEST(Accuracy, RemainderIsExact) {
  Formula remainder({F32, F32}, [](const auto &x) { return fmod(x[0], x[1]); });
  std::printf("rem: %d steps\n", remainder.steps());
  for (auto [x, y] : allKindsOfPairs(sampleCount())) {
    uint64_t found = remainder({floatToBits(x), floatToBits(y)});
    float exact = std::fmod(x, y);
    ASSERT_TRUE(found == floatToBits(exact) ||
                (std::isnan(exact) && std::isnan(bitsToFloat(found))))
        << x << " rem " << y << " gives " << bitsToFloat(found);
  }
}

} // namespace
} // namespace postfuse::test
