#include "ToSPIRV/Emitter/EmitPrimitive.h"

#include "Core/Support/Error.h"
#include "Expand/FusedMulAdd.h"
#include "ToSPIRV/Builder/WordPairs.h"
#include "ToSPIRV/Emitter/Words.h"

#include <limits>

namespace postfuse::shader {
namespace {

constexpr int fractionBits = 23;
constexpr int32_t hiddenBit = 1 << fractionBits;
constexpr int32_t signBit = std::numeric_limits<int32_t>::min();
constexpr int exponentBias = 127;
constexpr int specialExponent = 255;

Value call(std::string_view name, Kind result, const Values &operands) {
  return operands.front().builder->apply(name, result, operands);
}

Value asInteger(const Value &condition) {
  return select(condition, condition.builder->i32(1), 0);
}

/// The fields of an F32. A normal one is `significand * 2^(exponent - 150)`.
struct Fields {
  explicit Fields(const Value &value)
      : bits(bitcast(value, Kind::I32)),
        exponent(bits >> fractionBits & specialExponent),
        significand((bits & (hiddenBit - 1)) | hiddenBit) {}

  Value bits;
  Value exponent;
  Value significand;
};

Value isNormal(const Value &exponent) {
  return (exponent.builder->i32(0) < exponent) & (exponent < specialExponent);
}

/// The device divides the significands, where it is sure to come close. The
/// remainder is then small, so wrapping arithmetic gives it exactly, and it
/// tells how far off that was. Nothing here needs a fused multiply-add.
Value divideExactly(const Value &dividend, const Value &divisor) {
  Fields top(dividend);
  Fields bottom(divisor);
  auto toFloat = [](const Value &x) {
    return call("ConvertSToF", Kind::F32, {x});
  };
  auto toInteger = [](const Value &x) {
    return call("ConvertFToS", Kind::I32, {x});
  };
  Value isSmaller = asInteger(top.significand < bottom.significand);
  Value numerator = top.significand << isSmaller;
  Value inverse = dividend.builder->f32(1) / toFloat(bottom.significand);
  Value guess = toInteger(toFloat(numerator) * inverse * hiddenBit);
  auto remainder = [&] {
    return (numerator << fractionBits) - guess * bottom.significand;
  };
  guess = guess + toInteger(call("GL.Floor", Kind::F32,
                                 {toFloat(remainder()) * inverse}));
  guess = guess + asInteger(bottom.significand < remainder() * 2);

  Value exponent = top.exponent - bottom.exponent + exponentBias - isSmaller;
  Value bits = (((exponent - 1) << fractionBits) + guess) |
               ((top.bits ^ bottom.bits) & signBit);
  return select(isNormal(top.exponent) & isNormal(bottom.exponent) &
                    isNormal(exponent),
                bitcast(bits, Kind::F32), dividend / divisor);
}

/// Steps the device's root towards the one whose square is nearest.
Value rootExactly(const Value &value) {
  constexpr int steps = 3;
  Value estimate = call("GL.Sqrt", Kind::F32, {value});
  Fields square(value);
  Value doubled = square.exponent + exponentBias;
  Value high = ((doubled >> 1) - 1) << fractionBits;
  Value wanted = square.significand << ((doubled & 1) + fractionBits);
  Value root = bitcast(estimate, Kind::I32) - high;
  for (int step = 0; step < steps; ++step) {
    Value excess = wanted - root * root;
    root = root + asInteger(root < excess) - asInteger(excess + root <= 0);
  }
  return select(isNormal(square.bits >> fractionBits),
                bitcast(high + root, Kind::F32), estimate);
}

/// GLSL's versions may drop a NaN and ignore the sign of zero.
Value extremum(Value left, Value right, bool isMaximum) {
  auto beats = [&](const Value &one, const Value &other) {
    return isMaximum ? other < one : one < other;
  };
  if (left.known)
    std::swap(left, right);
  if (right.known && right.kind() == Kind::F32) {
    // The only tie that matters is between the zeros.
    bool winsTies = *right.known == (isMaximum ? 0 : signBit);
    bool isNaN = (*right.known & ~signBit) > specialExponent * hiddenBit;
    if (isNaN)
      return right;
    if (winsTies)
      return select(isMaximum ? left <= right : right <= left, right, left);
    if ((*right.known & ~signBit) >= hiddenBit)
      return select(beats(right, left), right, left);
  }
  // A comparison of floats may take all subnormals for equal. Their bits are in
  // order too, which is reversed if both are negative.
  Kind bits = left.kind() == Kind::F64 ? Kind::I64 : Kind::I32;
  Value leftBits = bitcast(left, bits);
  Value rightBits = bitcast(right, bits);
  Value isAhead = beats(leftBits, rightBits) ^ ((leftBits & rightBits) < 0);
  Value leftWins = call("IsNan", Kind::Bool, {left}) |
                   (isAhead & !call("IsNan", Kind::Bool, {right}));
  return select(leftWins, left, right);
}

/// Both words and the product are exact, so only the sum is rounded.
Value pairToDouble(const Value &pair) {
  return call("ConvertSToF", Kind::F64, {highWord(pair)}) *
             pair.builder->f64(0x1p32) +
         call("ConvertUToF", Kind::F64, {lowWord(pair)});
}

Value doubleToPair(const Value &value) {
  Value whole = emitPrimitive(Primitive::FTrunc, Kind::F64, {value});
  Value high =
      call("GL.Floor", Kind::F64, {whole * value.builder->f64(0x1p-32)});
  return joinWords(call("ConvertFToU", Kind::I32,
                        {whole - high * value.builder->f64(0x1p32)}),
                   call("ConvertFToS", Kind::I32, {high}));
}

/// Vulkan lets `Fma` round its product, so the shader runs the emulation.
Value multiplyAddExactly(const Values &operands) {
  ProgramBuilder builder;
  auto input = [&](unsigned index) {
    return builder.input(Primitive::Load, ScalarType::F32, index);
  };
  std::array inputs = {input(0), input(1), input(2)};
  std::array result = {
      emulateFusedMulAdd(inputs[0], inputs[1], inputs[2], ElementType::F32).id};
  Values values;
  for (const Instruction &step : builder.extract(result)) {
    Values taken;
    for (ValueId id : step.inputs())
      taken.push_back(values[id]);
    if (step.primitive == Primitive::Load)
      values.push_back(operands[step.immediate]);
    else if (step.primitive == Primitive::Constant)
      values.push_back(operands.front().builder->constant(kindOf(step.type),
                                                          step.immediate));
    else
      values.push_back(emitPrimitive(step.primitive, kindOf(step.type), taken));
  }
  return values[result.front()];
}

/// SPIR-V leaves the behaviour undefined for a divisor of 0.
Value divideUnsigned(const Value &dividend, const Value &divisor) {
  return dividend / select(!equal(divisor, 0), divisor, 1);
}

/// Divides the magnitudes, since `OpSDiv` is undefined on overflow.
Value divideSigned(const Value &dividend, const Value &divisor) {
  auto negatedIf = [](const Value &sign, const Value &value) {
    return select(sign < 0, value.builder->number(value.kind(), 0) - value,
                  value);
  };
  return negatedIf(dividend ^ divisor,
                   divideUnsigned(negatedIf(dividend, dividend),
                                  negatedIf(divisor, divisor)));
}

} // namespace

Value emitPrimitive(Primitive primitive, Kind result, const Values &operands,
                    bool exact) {
  const Value &x = operands.front();
  const Value &y = operands[operands.size() > 1];
  exact &= result == Kind::F32;
  switch (primitive) {
  case Primitive::FAdd:
  case Primitive::Add:
    return x + y;
  case Primitive::FSub:
  case Primitive::Sub:
    return x - y;
  case Primitive::FMul:
  case Primitive::Mul:
    return x * y;
  case Primitive::FDiv:
    return exact ? divideExactly(x, y) : x / y;
  case Primitive::FSqrt:
    return exact ? rootExactly(x) : call("GL.Sqrt", result, operands);
  case Primitive::FMulAdd:
    return multiplyAdd(x, y, operands[2]);
  case Primitive::FFusedMulAdd:
    return multiplyAddExactly(operands);
  case Primitive::FMin:
  case Primitive::FMax:
    return extremum(x, y, primitive == Primitive::FMax);
  case Primitive::FRoundEven:
    return call("GL.RoundEven", result, operands);
  case Primitive::FFloor:
    return call("GL.Floor", result, operands);
  case Primitive::FCeil:
    return call("GL.Ceil", result, operands);
  case Primitive::FTrunc: {
    // A comparison may take a negative subnormal for 0 where a floor does not.
    Value signWord = result == Kind::F64 ? highWord(bitcast(x, Kind::I64))
                                         : bitcast(x, Kind::I32);
    return select(signWord < 0, call("GL.Ceil", result, operands),
                  call("GL.Floor", result, operands));
  }
  case Primitive::FEqual:
  case Primitive::Equal:
    return equal(x, y);
  case Primitive::FLess:
  case Primitive::LessSigned:
    return x < y;
  case Primitive::FLessEqual:
    return x <= y;
  case Primitive::DivSigned:
    return divideSigned(x, y);
  case Primitive::DivUnsigned:
    return divideUnsigned(x, y);
  case Primitive::MinSigned:
    return call("GL.SMin", result, operands);
  case Primitive::MaxSigned:
    return call("GL.SMax", result, operands);
  case Primitive::And:
    return x & y;
  case Primitive::Or:
    return x | y;
  case Primitive::Xor:
    return x ^ y;
  case Primitive::ShiftLeft:
    return x << y;
  case Primitive::ShiftRightSigned:
    return shiftRightSigned(x, y);
  case Primitive::ShiftRightUnsigned:
    return x >> y;
  case Primitive::Select:
    return select(x, y, operands[2]);
  case Primitive::Bitcast:
    return bitcast(x, result);
  case Primitive::Extend:
  case Primitive::Truncate:
    return resizeSigned(x, result);
  case Primitive::FloatToDouble:
  case Primitive::DoubleToFloat:
    return call("FConvert", result, operands);
  case Primitive::IntToFloat:
    if (x.kind() == Kind::I64 && result == Kind::F64)
      return pairToDouble(x);
    return call("ConvertSToF", result, operands);
  case Primitive::FloatToInt:
    if (x.kind() == Kind::F64 && result == Kind::I64)
      return doubleToPair(x);
    return call("ConvertFToS", result, operands);
  case Primitive::HalfToFloat:
    return call("FConvert", result,
                {bitcast(resizeUnsigned(x, Kind::I16), Kind::F16)});
  case Primitive::FloatToHalf:
    return resizeUnsigned(
        bitcast(call("FConvert", Kind::F16, operands), Kind::I16), result);
  case Primitive::Constant:
  case Primitive::Load:
  case Primitive::Gather:
  case Primitive::Accumulator:
  case Primitive::SourceSum:
  case Primitive::WeightsSum:
  case Primitive::ReduceAdd:
  case Primitive::ReduceMul:
  case Primitive::ReduceMin:
  case Primitive::ReduceMax:
    break;
  }
  fail("this kind of kernel cannot compute '", nameOf(primitive), "'");
}

} // namespace postfuse::shader
