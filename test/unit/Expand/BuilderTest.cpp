#include "Core/Scalar/ScalarOps.h"
#include "Core/Support/Error.h"
#include "Expand/Bounds.h"
#include "Formula.h"

#include <gtest/gtest.h>

#include <cfenv>
#include <cmath>
#include <random>
#include <xmmintrin.h>

namespace postfuse::test {
namespace {

using enum Primitive;
using enum ScalarType;

class Builder : public testing::Test {
protected:
  ProgramBuilder builder;
  Scalar x = builder.input(Load, F32, 0);
  Scalar n = builder.input(Load, I32, 1);
};

TEST_F(Builder, DropsStepsThatKeepBits) {
  for (Scalar same : {x * 1, 1 * x, x + -0.0F, x - 0, x / 1, -(-x),
                      mulAdd(x, 1, -0.0F), select(n < 0, x, x)})
    EXPECT_EQ(same.id, x.id);
  for (Scalar same : {n << 0, n >> 0, n & -1, (n + 3) + -3, asBits(asFloat(n)),
                      resize(resize(n, I64), I32)})
    EXPECT_EQ(same.id, n.id);
  EXPECT_EQ(toCondition(fromCondition(x < 0)).id, (x < 0).id);
}

TEST_F(Builder, KeepsStepsThatChangeBits) {
  EXPECT_TRUE(match<2>(x + 0, FAdd));
  EXPECT_TRUE(match<2>(x * 0, FMul));
  EXPECT_TRUE(match<2>(x / 3, FDiv));
  EXPECT_TRUE(match<2>(equal(x, x), FEqual));
  EXPECT_NE((x * 3 * 5).id, (x * 15).id);
  EXPECT_TRUE(
      match<1>(builder.apply(ReduceAdd, F32, {builder.f32(1)}), ReduceAdd));
}

TEST_F(Builder, FindsOneFormForEqualValues) {
  EXPECT_EQ((2 * x).id, (x * 2).id);
  EXPECT_EQ((x / 4).id, (x * 0.25F).id);
  EXPECT_EQ(maximum(maximum(n, -128), 0).id, maximum(n, 0).id);
  EXPECT_EQ(select(!(x < 0), n, 1).id, select(x < 0, 1, n).id);
  EXPECT_EQ((builder.i32(6) * 7).id, builder.i32(42).id);
}

TEST_F(Builder, ExtractsOnlyWhatIsNeeded) {
  squareRoot(x);
  std::array results = {(n + 1).id, n.id};
  Program expected = {
      {Load, I32, {}, 1}, {Constant, I32, {}, 1}, {Add, I32, {0, 1}}};
  EXPECT_EQ(builder.extract(results), expected);
  EXPECT_EQ(results, (std::array<ValueId, 2>{2, 0}));
}

TEST(Evaluate, IgnoresAndKeepsTheHostsEnvironment) {
  std::fenv_t saved;
  std::fegetenv(&saved);
  std::fesetround(FE_UPWARD);
  uint64_t sum =
      evaluate({FAdd, F32}, F32, {floatToBits(1), floatToBits(0x1p-30F)});
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetenv(&saved);
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  uint64_t subnormal = evaluate({FAdd, F32}, F32, {1, 2});
  EXPECT_EQ(_MM_GET_FLUSH_ZERO_MODE(), _MM_FLUSH_ZERO_ON);
  std::fesetenv(&saved);
  EXPECT_EQ(sum, floatToBits(1));
  EXPECT_EQ(subnormal, 3);
}

TEST(Evaluate, OrdersZerosAndSpreadsNaN) {
  uint64_t negativeZero = floatToBits(-0.0F);
  EXPECT_EQ(evaluate({FMin, F32}, F32, {0, negativeZero}), negativeZero);
  EXPECT_EQ(evaluate({FMax, F32}, F32, {negativeZero, 0}), 0);
  EXPECT_TRUE(std::isnan(
      bitsToFloat(evaluate({FMax, F32}, F32, {floatToBits(NAN), 0}))));
  EXPECT_THROW(evaluate({Load, F32}, F32, {}), Error);
}

struct Signature {
  Primitive primitive;
  ScalarType result;
  ScalarType operand;
};

std::vector<Signature> signatures() {
  std::vector<Signature> all = {{FLess, I1, F32},   {Xor, I1, I1},
                                {And, I1, I1},      {Select, I1, I1},
                                {Extend, I64, I32}, {Truncate, I32, I64},
                                {Bitcast, F32, I32}};
  for (Primitive primitive : {FAdd, FSub, FMul, FDiv, FMulAdd, FMin, FMax,
                              FRoundEven, FFloor, Select})
    all.push_back({primitive, F32, F32});
  for (ScalarType type : {I32, I64}) {
    for (Primitive primitive :
         {Add, Sub, Mul, MinSigned, MaxSigned, And, Or, Xor, ShiftLeft,
          ShiftRightSigned, ShiftRightUnsigned, Select})
      all.push_back({primitive, type, type});
    all.insert(
        all.end(),
        {{Equal, I1, type}, {IntToFloat, F32, type}, {FloatToInt, type, F32}});
  }
  return all;
}

/// A random program, built both as it is written and through a builder.
class RandomProgram {
public:
  explicit RandomProgram(unsigned seed) : random(seed) {
    for (ScalarType type : {I1, I32, I64, F32})
      add({Load, type, {}, written.size()});
  }

  void grow(const Signature &signature) {
    Instruction instruction = {signature.primitive, signature.result};
    for (unsigned i = 0; i < operandCount(signature.primitive); ++i) {
      bool isCondition = signature.primitive == Select && i == 0;
      instruction.operands[i] =
          pickOperand(isCondition ? I1 : signature.operand, i > 0);
    }
    // Other amounts give only some value.
    if (signature.primitive >= ShiftLeft &&
        signature.primitive <= ShiftRightUnsigned)
      instruction.operands[1] =
          add({Constant,
               signature.result,
               {},
               random() % 4 * (bitWidth(signature.result) - 1) / 3});
    add(instruction);
  }

  uint64_t pickBits(ScalarType type) {
    static const std::array choices = {awkwardCarriers(ElementType::Bool, 0),
                                       awkwardCarriers(ElementType::S32, 4),
                                       awkwardCarriers(ElementType::S64, 4),
                                       awkwardCarriers(ElementType::F32, 4)};
    const std::vector<uint64_t> &ofType = choices[static_cast<size_t>(type)];
    return ofType[random() % ofType.size()];
  }

  std::mt19937 random;
  Program written;
  ProgramBuilder builder;
  std::vector<Scalar> built;

private:
  ValueId add(Instruction instruction) {
    written.push_back(instruction);
    for (unsigned i = 0; i < operandCount(instruction.primitive); ++i)
      instruction.operands[i] = built[instruction.operands[i]].id;
    built.push_back(builder.append(instruction));
    return written.size() - 1;
  }

  /// A new constant, or the latest value of the type.
  ValueId pickOperand(ScalarType type, bool prefersConstant) {
    if ((random() % 8 == 0) != prefersConstant)
      return add({Constant, type, {}, pickBits(type)});
    ValueId id = written.size() - 1;
    while (written[id].type != type || written[id].primitive == Constant)
      --id;
    return id;
  }
};

TEST(RandomPrograms, KeepTheirBitsAndStayWithinTheirBounds) {
  std::vector<Signature> all = signatures();
  for (unsigned seed = 0; seed < 2000; ++seed) {
    RandomProgram program(seed);
    for (int step = 0; step < 20; ++step) {
      const Signature &signature = all[program.random() % all.size()];
      program.grow(signature);
      std::array results = {program.built.back().id};
      Program simplified = program.builder.extract(results);
      Bounds bounds = boundsOf(program.built.back());

      std::array loads = {program.pickBits(I1), program.pickBits(I32),
                          program.pickBits(I64), program.pickBits(F32)};
      uint64_t expected = run(program.written, loads);
      uint64_t found = run(simplified, loads);
      long double value = signature.result == F32
                              ? exactValue(expected, ElementType::F32)
                              : bitsToSigned(expected, signature.result);
      if (std::isnan(value))
        ASSERT_TRUE(std::isnan(bitsToFloat(found)) && bounds.mayBeNaN)
            << "seed " << seed;
      else
        ASSERT_TRUE(found == expected &&
                    (signature.result == I1 ||
                     (bounds.low <= value && value <= bounds.high)))
            << "seed " << seed << ", step " << step;
    }
  }
}

} // namespace
} // namespace postfuse::test
