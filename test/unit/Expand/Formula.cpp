#include "Formula.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

namespace postfuse::test {
namespace {

using enum ElementType;

static_assert(std::numeric_limits<long double>::digits >= 64);

int fractionBitsOf(ElementType type) {
  switch (type) {
  case F32:
    return 23;
  case F16:
    return 10;
  case BF16:
    return 7;
  default:
    return type == E4M3 ? 3 : 2;
  }
}

long double floatValue(uint64_t bits, ElementType type) {
  int fractionBits = fractionBitsOf(type);
  int fullField = (1 << (bitWidth(type) - 1 - fractionBits)) - 1;
  int field = static_cast<int>(bits >> fractionBits) & fullField;
  uint64_t one = uint64_t{1} << fractionBits;
  uint64_t fraction = bits % one;
  long double magnitude =
      std::ldexp(static_cast<long double>(field ? one + fraction : fraction),
                 std::max(field, 1) - fullField / 2 - fractionBits);
  if (field == fullField && (type != E4M3 || fraction == one - 1))
    magnitude = fraction ? NAN : INFINITY;
  return bits >> (bitWidth(type) - 1) ? -magnitude : magnitude;
}

} // namespace

uint64_t run(const Program &program, std::span<const uint64_t> loads,
             MulAdd mulAdd) {
  static thread_local std::vector<uint64_t> values;
  values.resize(program.size());
  for (size_t id = 0; id < program.size(); ++id) {
    const Instruction &instruction = program[id];
    auto [a, b, c] = instruction.operands;
    if (instruction.primitive == Primitive::Load)
      values[id] = loads[instruction.immediate];
    else if (instruction.primitive == Primitive::Constant)
      values[id] = instruction.immediate;
    else if (instruction.primitive == Primitive::FMulAdd &&
             mulAdd == MulAdd::Unfused)
      values[id] = floatToBits(bitsToFloat(values[a]) * bitsToFloat(values[b]) +
                               bitsToFloat(values[c]));
    else
      values[id] = evaluate(instruction, program[a].type,
                            {values[a], values[b], values[c]});
  }
  return values.back();
}

Formula::Formula(const std::vector<ElementType> &argumentTypes,
                 const Body &body) {
  ProgramBuilder builder;
  std::vector<Scalar> arguments;
  arguments.reserve(argumentTypes.size());
  for (ElementType type : argumentTypes)
    arguments.push_back(
        builder.input(Primitive::Load, carrierOf(type), arguments.size()));
  std::array results = {body(arguments).id};
  program = builder.extract(results);
}

int Formula::steps() const {
  return std::ranges::count_if(program, [](const Instruction &instruction) {
    return operandCount(instruction.primitive) > 0 &&
           instruction.primitive != Primitive::Bitcast;
  });
}

std::vector<ElementType> allTypes() {
  std::vector<ElementType> types;
  types.reserve(elementTraits.size());
  for (size_t i = 0; i < elementTraits.size(); ++i)
    types.push_back(static_cast<ElementType>(i));
  // Most formulas take no f64. The random graphs cover those that do.
  std::erase(types, F64);
  return types;
}

std::vector<ElementType> integerTypes() {
  std::vector<ElementType> types = allTypes();
  std::erase_if(types, [](ElementType type) { return isFloat(type); });
  return types;
}

uint64_t carrierBits(Int128 bits, ElementType type) {
  Int128 modulus = Int128{1} << valueWidth(type);
  Int128 value = bits & (modulus - 1);
  if (isSignedInteger(type) && value >= modulus / 2)
    value -= modulus;
  return static_cast<uint64_t>(value) & allOnes(carrierOf(type));
}

Int128 integerValue(uint64_t carrier, ElementType type) {
  if (isSignedInteger(type))
    return bitsToSigned(carrier, carrierOf(type));
  return type == Bool ? carrier != 0 : carrier;
}

long double exactValue(uint64_t carrier, ElementType type) {
  return isFloat(type) ? floatValue(carrier, type)
                       : static_cast<long double>(integerValue(carrier, type));
}

std::vector<uint64_t> awkwardCarriers(ElementType type, int randomCount) {
  Int128 sign = Int128{1} << (valueWidth(type) - 1);
  std::vector<Int128> patterns = {0, 1, 2, 3, -1, -2, sign, sign - 1, sign + 1};
  if (isFloat(type)) {
    Int128 binade = Int128{1} << fractionBitsOf(type);
    Int128 one = sign / 2 - binade;
    for (Int128 magnitude : {one, one - binade, one + binade * 3 / 2,
                             sign - binade, sign - binade - 1})
      patterns.insert(patterns.end(), {magnitude, sign + magnitude});
  }
  std::mt19937_64 random(randomCount); // NOLINT(bugprone-random-generator-seed)
  for (int i = 0; i < randomCount; ++i) {
    auto bits = static_cast<int64_t>(random());
    int digits = 1 + static_cast<int>(random() % bitWidth(type));
    patterns.push_back(isFloat(type) ? bits : bits >> (64 - digits));
  }

  std::vector<uint64_t> carriers;
  carriers.reserve(patterns.size());
  for (Int128 pattern : patterns)
    carriers.push_back(carrierBits(pattern, type));
  std::ranges::sort(carriers);
  carriers.erase(std::unique(carriers.begin(), carriers.end()), carriers.end());
  return carriers;
}

} // namespace postfuse::test
