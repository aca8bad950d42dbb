#include "Runtime/Cpu/Schedule/Quantizers.h"

#include "Core/Scalar/Evaluate.h"
#include "Core/Scalar/ScalarOps.h"
#include "Runtime/Cpu/Schedule/MapBuilder.h"

#include <algorithm>
#include <cmath>

namespace postfuse::cpu {
namespace {

using enum Primitive;

/// Up to here, the error of `n * scale / scale` is far below a half.
constexpr float greatestLevel = 1 << 16;
/// Between these, no step of the division leaves the normal numbers unless the
/// quotient is tiny.
constexpr float leastScale = 0x1p-40F, greatestScale = 0x1p40F;

std::optional<float> numberOf(Scalar value) {
  const std::optional<uint64_t> bits = value.builder->constantBits(value);
  if (!bits || value.type() != ScalarType::F32 ||
      std::isnan(bitsToFloat(*bits)))
    return std::nullopt;
  return bitsToFloat(*bits);
}

bool isLevel(float number) {
  return std::abs(number) <= greatestLevel && number == std::trunc(number);
}

/// If `value` is `x primitive number` for a number that `suits`, gives that and
/// moves `value` on to `x`.
std::optional<float> peel(Scalar &value, Primitive primitive,
                          bool (*suits)(float) = nullptr) {
  const auto operands = match<2>(value, primitive);
  const auto number = operands ? numberOf((*operands)[1]) : std::nullopt;
  if (!number || (suits && !suits(*number)))
    return std::nullopt;
  value = (*operands)[0];
  return number;
}

/// Nested minima and maxima, taken off a value from the outside in.
struct Clamp {
  float low = -INFINITY, high = INFINITY;
  /// Whether one of the steps turns NaN into 0.
  bool dropsNaN = false;

  explicit Clamp(Scalar &value) {
    while (peelBound(value) || peelSelect(value))
      ;
  }

  bool peelBound(Scalar &value) {
    if (const auto bound = peel(value, FMax, [](float b) { return b <= 0; }))
      return low = std::max(low, *bound), true;
    if (const auto bound = peel(value, FMin, [](float b) { return b >= 0; }))
      return high = std::min(high, *bound), true;
    return false;
  }

  /// `0 < x ? x : 0` or `x == x ? x : 0`
  bool peelSelect(Scalar &value) {
    const auto choice = match<3>(value, Select);
    if (!choice || numberOf((*choice)[2]) != 0)
      return false;
    const auto [condition, x, zero] = *choice;
    const auto less = match<2>(condition, FLess);
    const auto same = match<2>(condition, FEqual);
    if (less && numberOf((*less)[0]) == 0 && (*less)[1].id == x.id)
      low = 0;
    else if (!same || (*same)[0].id != x.id || (*same)[1].id != x.id)
      return false;
    value = x;
    return dropsNaN = true;
  }
};

/// `round(clamp(input / scale + offset) + zeroPoint)` as an I32.
struct Quantizer {
  Scalar input;
  float scale = 1;
  /// The same thing, added before the rounding or after it.
  float offset = 0, zeroPoint = 0;
  /// The least and the greatest result.
  float low, high;
  /// The bounds of the input beyond which the result stays the same.
  float lowInput, highInput;
  /// An input that has the result of a NaN, unless that does not matter.
  std::optional<float> forNaN;

  static std::optional<Quantizer> find(Scalar rounded);
  /// The result, but for the zero point that comes after the rounding.
  Scalar build() const;
};

std::optional<Quantizer> Quantizer::find(Scalar rounded) {
  const auto unrounded = match<1>(rounded, FRoundEven);
  if (!unrounded || rounded.type() != ScalarType::F32)
    return std::nullopt;
  Scalar value = (*unrounded)[0];
  const Clamp results(value);
  if (std::max(-results.low, results.high) > greatestLevel)
    return std::nullopt;
  Quantizer found{.low = std::floor(results.low),
                  .high = std::ceil(results.high),
                  .lowInput = results.low,
                  .highInput = results.high};
  if (results.dropsNaN)
    found.forNaN = 0;
  found.input = value;
  // A bound between two levels would not come through the steps below exactly.
  if (!isLevel(results.low) || !isLevel(results.high))
    return found;

  const float added = peel(value, FAdd, isLevel).value_or(0);
  const auto quotient = match<1>(value, FRoundEven);
  (quotient ? found.zeroPoint : found.offset) = added;
  if (quotient)
    value = (*quotient)[0];
  found.scale = peel(value, FDiv, [](float scale) {
                  return scale >= leastScale && scale <= greatestScale;
                }).value_or(1);
  const auto inputFor = [&](float level) {
    return (level - added) * found.scale;
  };
  found.lowInput = inputFor(results.low);
  found.highInput = inputFor(results.high);
  if (results.dropsNaN)
    found.forNaN = inputFor(0);

  // A clamp of the input joins in, unless a NaN would then be out of bounds.
  Scalar inner = value;
  const Clamp inputs(inner);
  const float low = std::max(found.lowInput, inputs.low);
  const float high = std::min(found.highInput, inputs.high);
  if (const float forNaN = found.forNaN.value_or(low);
      !inputs.dropsNaN && low <= forNaN && forNaN <= high) {
    found.lowInput = low;
    found.highInput = high;
    value = inner;
  }
  found.input = value;
  return found;
}

Scalar Quantizer::build() const {
  Scalar x = input;
  if (forNaN && *forNaN != lowInput)
    x = select(isNaN(x), *forNaN, x);
  // These two selections are one instruction each.
  x = select(lowInput < x, x, lowInput);
  x = select(x < highInput, x, highInput);
  if (scale != 1) {
    const auto fused = [](Scalar a, float b, Scalar c) {
      return a.builder->apply(FFusedMulAdd, ScalarType::F32,
                              {a, constantLike(a, b), c});
    };
    const Scalar rough = x * (1 / scale);
    x = fused(fused(rough, -scale, x), 1 / scale, rough);
  }
  if (offset != 0)
    x = x + offset;
  return floatToInt(roundEven(x));
}

/// float(level + z) - z  ->  float(level), for a level that a float holds
std::optional<Scalar> cancelZeroPoint(Scalar minuend, Scalar subtrahend,
                                      auto isQuantized) {
  const auto integer = match<1>(minuend, IntToFloat);
  if (!integer || !isQuantized((*integer)[0]))
    return std::nullopt;
  const auto sum = match<2>((*integer)[0], Add);
  if (!sum || numberOf(intToFloat((*sum)[1])) != numberOf(subtrahend) ||
      !numberOf(subtrahend))
    return std::nullopt;
  return intToFloat((*sum)[0]);
}

} // namespace

std::optional<ElementType> Levels::fittingByte() const {
  if (low >= 0 && high <= UINT8_MAX)
    return ElementType::U8;
  if (low >= INT8_MIN && high <= INT8_MAX)
    return ElementType::S8;
  return std::nullopt;
}

std::map<ValueId, Levels> shortenQuantizers(Program &program,
                                            std::span<ValueId> results) {
  if (std::ranges::count(program, FloatToInt, &Instruction::primitive) == 0)
    return {};

  ProgramBuilder builder;
  std::map<ValueId, Levels> levels;
  const auto isQuantized = [&](Scalar value) {
    return levels.contains(value.id);
  };
  const auto copy = [&](const Instruction &instruction) {
    const Scalar first{&builder, instruction.operands[0]};
    if (instruction.primitive == FloatToInt &&
        instruction.type == ScalarType::I32)
      if (const std::optional<Quantizer> quantizer = Quantizer::find(first)) {
        const int32_t low = quantizer->low, high = quantizer->high;
        const int32_t zeroPoint = quantizer->zeroPoint;
        const Scalar centred = quantizer->build();
        const Scalar value = centred + zeroPoint;
        levels[centred.id] = {low - zeroPoint, high - zeroPoint};
        levels[value.id] = {low, high};
        return value;
      }
    if (instruction.primitive == FSub)
      if (const std::optional<Scalar> level = cancelZeroPoint(
              first, {&builder, instruction.operands[1]}, isQuantized))
        return *level;
    return builder.append(instruction);
  };
  const std::vector<ValueId> copies = copyProgram(program, copy);
  std::vector<ValueId> kept;
  for (const ValueId id : results)
    kept.push_back(copies[id]);
  for (const auto &[id, range] : levels)
    kept.push_back(id);
  program = builder.extract(kept);
  std::copy_n(kept.begin(), results.size(), results.begin());
  std::map<ValueId, Levels> renumbered;
  for (size_t next = results.size(); const auto &[id, range] : levels)
    renumbered[kept[next++]] = range;
  return renumbered;
}

} // namespace postfuse::cpu
