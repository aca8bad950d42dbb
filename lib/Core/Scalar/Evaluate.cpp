#include "Core/Scalar/Evaluate.h"

#include "Core/Support/Error.h"

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <limits>

namespace postfuse {
namespace {

using FloatLimits = std::numeric_limits<float>;

/// Whether this thread rounds to nearest and keeps subnormals. Trying it is
/// portable, and much faster than reading the environment.
bool hasDefaultArithmetic() {
  volatile float one = 1;
  volatile float small = FloatLimits::epsilon() / 8;
  volatile float subnormal = FloatLimits::denorm_min();
  return one + small == one - small && floatToBits(subnormal + subnormal) != 0;
}

double minimum(double a, double b) {
  if (std::isunordered(a, b))
    return a + b;
  return a < b || (a == b && std::signbit(a)) ? a : b;
}

constexpr uint64_t halfSign = 0x8000;
constexpr uint64_t halfInfinity = 0x7C00;
constexpr uint64_t halfQuietNaN = 0x7E00;
constexpr int halfFractionBits = 10;
constexpr int halfLeastExponent = -14;

float halfToFloat(uint64_t bits) {
  uint64_t code = bits & (halfSign - 1);
  float magnitude = FloatLimits::quiet_NaN();
  if (code == halfInfinity) {
    magnitude = FloatLimits::infinity();
  } else if (code < halfInfinity) {
    int binade = std::max<int>(code >> halfFractionBits, 1) - 1;
    magnitude = std::ldexp(code - (binade << halfFractionBits),
                           binade + halfLeastExponent - halfFractionBits);
  }
  return bits & halfSign ? -magnitude : magnitude;
}

uint64_t floatToHalf(float value) {
  uint64_t sign = std::signbit(value) ? halfSign : 0;
  if (!std::isfinite(value))
    return sign | (std::isnan(value) ? halfQuietNaN : halfInfinity);
  int exponent = std::max(std::ilogb(value), halfLeastExponent);
  auto significand = static_cast<uint64_t>(
      std::nearbyint(std::ldexp(std::abs(value), halfFractionBits - exponent)));
  uint64_t binade = exponent - halfLeastExponent;
  return sign |
         std::min((binade << halfFractionBits) + significand, halfInfinity);
}

uint64_t floatToInteger(double value, ScalarType type) {
  double limit = std::ldexp(1.0, bitWidth(type) - 1);
  return value >= -limit && value < limit ? static_cast<int64_t>(value) : 0;
}

uint64_t divideSigned(int64_t a, int64_t b, ScalarType type) {
  int64_t least = ~static_cast<int64_t>(allOnes(type) >> 1);
  return b == 0 || (a == least && b == -1) ? 0 : a / b;
}

/// May leave bits set above the result's width.
uint64_t compute(const Instruction &instruction, ScalarType operandType,
                 const std::array<uint64_t, 3> &operandBits) {
  auto [a, b, c] = operandBits;
  // A double has enough digits that rounding twice does no harm to an F32.
  double x = bitsToReal(a, operandType);
  double y = bitsToReal(b, operandType);
  auto rounded = [&](double value) {
    return realToBits(value, instruction.type);
  };
  int64_t signedA = bitsToSigned(a, operandType);
  int64_t signedB = bitsToSigned(b, operandType);
  bool isValidShift = b < static_cast<uint64_t>(bitWidth(operandType));

  using enum Primitive;
  switch (instruction.primitive) {
  case Constant:
    return instruction.immediate;
  case FAdd:
    return rounded(x + y);
  case FSub:
    return rounded(x - y);
  case FMul:
    return rounded(x * y);
  case FDiv:
    return rounded(x / y);
  case FSqrt:
    return rounded(std::sqrt(x));
  case FMulAdd:
  case FFusedMulAdd:
    return floatToBits(
        std::fma(bitsToFloat(a), bitsToFloat(b), bitsToFloat(c)));
  case FMin:
    return rounded(minimum(x, y));
  case FMax:
    return rounded(-minimum(-x, -y));
  case FRoundEven:
    return rounded(std::nearbyint(x));
  case FFloor:
    return rounded(std::floor(x));
  case FCeil:
    return rounded(std::ceil(x));
  case FTrunc:
    return rounded(std::trunc(x));
  case FEqual:
    return x == y;
  case FLess:
    return x < y;
  case FLessEqual:
    return x <= y;
  case Add:
    return a + b;
  case Sub:
    return a - b;
  case Mul:
    return a * b;
  case DivSigned:
    return divideSigned(signedA, signedB, operandType);
  case DivUnsigned:
    return b == 0 ? 0 : a / b;
  case MinSigned:
    return std::min(signedA, signedB);
  case MaxSigned:
    return std::max(signedA, signedB);
  case And:
    return a & b;
  case Or:
    return a | b;
  case Xor:
    return a ^ b;
  case ShiftLeft:
    return isValidShift ? a << b : 0;
  case ShiftRightSigned:
    return isValidShift ? signedA >> b : 0;
  case ShiftRightUnsigned:
    return isValidShift ? a >> b : 0;
  case Equal:
    return a == b;
  case LessSigned:
    return signedA < signedB;
  case Select:
    return a ? b : c;
  case Bitcast:
  case Truncate:
    return a;
  case Extend:
    return signedA;
  case IntToFloat:
    return instruction.type == ScalarType::F64
               ? rounded(static_cast<double>(signedA))
               : floatToBits(static_cast<float>(signedA));
  case FloatToInt:
    return floatToInteger(x, instruction.type);
  case HalfToFloat:
    return floatToBits(halfToFloat(a));
  case FloatToHalf:
    return floatToHalf(bitsToFloat(a));
  case FloatToDouble:
  case DoubleToFloat:
    return rounded(x);
  case Load:
  case Gather:
  case Accumulator:
  case SourceSum:
  case WeightsSum:
  case ReduceAdd:
  case ReduceMul:
  case ReduceMin:
  case ReduceMax:
    break;
  }
  fail("expected a primitive that depends only on its operands, got ",
       nameOf(instruction.primitive));
}

/// Sets the default floating-point environment for as long as it lives.
class DefaultArithmetic {
public:
  DefaultArithmetic() {
    std::fegetenv(&saved);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultArithmetic(const DefaultArithmetic &) = delete;
  ~DefaultArithmetic() { std::fesetenv(&saved); }

private:
  std::fenv_t saved;
};

} // namespace

uint64_t evaluate(const Instruction &instruction, ScalarType operandType,
                  std::array<uint64_t, 3> operandBits) {
  uint64_t mask = allOnes(instruction.type);
  if (hasDefaultArithmetic())
    return compute(instruction, operandType, operandBits) & mask;
  // The compiler cannot move an opaque call out of the environment's life.
  auto *volatile opaqueCompute = compute;
  DefaultArithmetic environment;
  return opaqueCompute(instruction, operandType, operandBits) & mask;
}

} // namespace postfuse
