#include "Core/Scalar/Evaluate.h"
#include "Core/Scalar/ScalarOps.h"
#include "Runtime/Cpu/Launch/TileProgram.h"
#include "X86/Harness.h"

#include <limits>

namespace postfuse::cpu::test {
namespace {

using enum Primitive;
using Formula = std::function<Scalar(Scalar a, Scalar b, Scalar c)>;

/// Checks `formula` with a second operand that varies along the columns, and
/// with one that only changes from row to row.
void check(ScalarType type, const Formula &formula) {
  // The interleaved loop, the single one and a tail, at either vector width.
  KernelCase test({23, 64 + 16 + 5}, 1);
  const ElementType element = elementHolding(type);
  const IndexMap full = test.dense({0, 1});
  const Scalar a = test.load(element, full), c = test.load(element, full);
  for (const IndexMap &map : {full, test.dense({0})}) {
    Scalar result = formula(a, test.load(element, map), c);
    if (result.type() == ScalarType::I1)
      result = select(result, test.builder.i32(7), 9);
    test.store(elementHolding(result.type()), full, result);
  }
  for (const Target &target : availableTargets())
    EXPECT_TRUE(test.agrees(target));
}

Formula just(Primitive primitive, ScalarType result) {
  return [=](Scalar a, Scalar b, Scalar c) {
    Instruction step{primitive, result, {a.id, b.id, c.id}};
    std::fill(step.operands.begin() + operandCount(primitive),
              step.operands.end(), 0);
    return a.builder->append(step);
  };
}

TEST(Primitives, Floats) {
  constexpr ScalarType f32 = ScalarType::F32;
  for (const Primitive primitive :
       {FAdd, FSub, FMul, FDiv, FSqrt, FMulAdd, FMin, FMax, FRoundEven, FFloor,
        FCeil, FTrunc}) {
    SCOPED_TRACE(nameOf(primitive));
    check(f32, just(primitive, f32));
  }
  for (const Primitive primitive : {FEqual, FLess, FLessEqual})
    check(f32, just(primitive, ScalarType::I1));
  check(f32, [](Scalar a, Scalar b, Scalar c) { return select(a < b, c, a); });
  check(f32, [](Scalar a, Scalar b, Scalar c) { return select(a < b, c, 0); });
  check(f32, [](Scalar a, Scalar b, Scalar c) { return select(a < b, 0, c); });
  check(f32, [](Scalar a, Scalar b, Scalar c) {
    return select((a < b) & (!(c < b)), c, a);
  });
}

/// Products of two wild floats have all exponents, and often full mantissas.
TEST(Primitives, DivisionsByOneValueAreCorrectlyRounded) {
  for (const float constant : {0.0F, 3.0F, 0x1.FFFFFEp-1F, -7.0F, 1e30F}) {
    KernelCase test({300, 300}, 2);
    const IndexMap full = test.dense({0, 1});
    const auto moderate = [&](const IndexMap &map) {
      return asFloat((test.load(ElementType::S32, map) & 0x07FFFFFF) |
                     0x3C000000);
    };
    const bool isWild = constant == -7.0F;
    const Scalar x =
        isWild ? test.load(ElementType::F32, full) : moderate(full);
    test.store(ElementType::F32, full, x / moderate(test.dense({0})));
    test.store(ElementType::F32, full, x / constant);
    test.store(ElementType::F32, full,
               x / test.load(ElementType::F32, test.dense({0})));
    EXPECT_TRUE(test.agrees(hostTarget())) << constant;
  }
}

TEST(Primitives, ExtremaAgainstConstants) {
  for (const float bound :
       {0.0F, -0.0F, 2.5F, std::numeric_limits<float>::quiet_NaN()}) {
    check(ScalarType::F32,
          [=](Scalar a, Scalar, Scalar) { return maximum(a, bound); });
    check(ScalarType::F32,
          [=](Scalar a, Scalar, Scalar) { return minimum(a, bound); });
  }
}

TEST(Primitives, Integers) {
  for (const ScalarType type : {ScalarType::I32, ScalarType::I64}) {
    for (const Primitive primitive :
         {Add, Sub, Mul, MinSigned, MaxSigned, And, Or, Xor}) {
      SCOPED_TRACE(nameOf(primitive));
      check(type, just(primitive, type));
    }
    for (const Primitive primitive : {Equal, LessSigned})
      check(type, just(primitive, ScalarType::I1));
    for (const Primitive shift :
         {ShiftLeft, ShiftRightSigned, ShiftRightUnsigned}) {
      SCOPED_TRACE(nameOf(shift));
      check(type, [=](Scalar a, Scalar b, Scalar c) {
        return just(shift, type)(a, b & (bitWidth(type) - 1), c) ^
               just(shift, type)(c, constantLike(c, 13), c);
      });
    }
    check(type,
          [](Scalar a, Scalar b, Scalar c) { return select(a < b, c, a); });
    check(type, just(IntToFloat, ScalarType::F32));
  }
}

TEST(Primitives, DivisionNeverTraps) {
  for (const ScalarType type : {ScalarType::I32, ScalarType::I64})
    check(type, [=](Scalar a, Scalar b, Scalar) {
      const Scalar least = a.builder->constant(type, allOnes(type) / 2 + 1);
      return select(equal(b, 0) | (equal(b, -1) & equal(a, least)), 0, a / b);
    });
  check(ScalarType::I64, [](Scalar a, Scalar b, Scalar c) {
    return select(equal(b, 0), 0, just(DivUnsigned, ScalarType::I64)(a, b, c));
  });
}

TEST(Primitives, Conversions) {
  constexpr ScalarType i32 = ScalarType::I32, i64 = ScalarType::I64;
  check(i32, [](Scalar a, Scalar b, Scalar) {
    return resize(a, i64) * resize(b, i64) + resize(a, i64) * -1583594044;
  });
  check(i64, just(Truncate, i32));
  check(i32, [](Scalar a, Scalar b, Scalar c) {
    return just(HalfToFloat, ScalarType::F32)(a & 0xFFFF, b, c);
  });
  check(ScalarType::F32, [](Scalar a, Scalar b, Scalar c) {
    return just(FloatToHalf, i32)(select(isNaN(a), 0, a), b, c);
  });
  for (const ScalarType type : {i32, i64})
    check(ScalarType::F32, [=](Scalar a, Scalar, Scalar) {
      const float limit = type == i32 ? 2e9F : 9e18F;
      a = select(absolute(a) < limit, a, 1.5F);
      return floatToInt(a, type) + floatToInt(roundEven(a), type);
    });
}

TEST(Primitives, MoreLiveValuesAndOperandsThanRegisters) {
  KernelCase test({3, 77}, 2);
  std::vector<Scalar> values(90);
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = test.load(ElementType::S32, test.dense({0, 1})) +
                (i % 3 ? test.builder.i32(i)
                       : test.load(ElementType::S8, test.loop(0)));
  Scalar forward = values.front(), backward = values.back();
  for (size_t i = 0; i < values.size(); ++i)
    forward = forward * 3 + values[i];
  for (size_t i = values.size(); i-- > 0;)
    backward = (backward ^ forward) + values[i];
  test.store(ElementType::S32, test.dense({0, 1}), backward);
  for (const Target &target : availableTargets())
    EXPECT_TRUE(test.agrees(target));
}

TEST(Primitives, EveryWidthAndTail) {
  using enum ElementType;
  for (int64_t columns = 64; columns <= 80; ++columns) {
    KernelCase test({2, columns}, columns);
    for (const ElementType type : {S4, U4, S8, U8, S16, U16, S32, S64}) {
      const Scalar sum =
          test.load(type, test.dense({0, 1})) + test.load(type, test.loop(0));
      test.store(type, test.dense({0, 1}), sum);
      test.store(S32, test.dense({0, 1}), resize(sum, ScalarType::I32));
    }
    for (const Target &target : availableTargets())
      EXPECT_TRUE(test.agrees(target)) << columns << " columns";
  }
}

} // namespace
} // namespace postfuse::cpu::test
