// Rewrites keep values: the reference gives the same before and after them.

#include "Canonicalize/Passes.h"
#include "Compiler/Reference/Interpreter.h"
#include "Graph/Ops.h"
#include "Graph/Tensors.h"

#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/FormatVariadic.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <random>

using namespace mlir;

namespace postfuse {
namespace {

size_t bytesPerElement(ElementType type) { return byteSize(type, 1); }

void append(Array &array, uint64_t bits) {
  const auto *bytes = reinterpret_cast<const std::byte *>(&bits);
  array.data.insert(array.data.end(), bytes,
                    bytes + bytesPerElement(array.type));
}

APFloat floatAt(const Array &array, size_t index, FloatType type) {
  uint64_t bits = 0;
  size_t size = bytesPerElement(array.type);
  std::memcpy(&bits, &array.data[index * size], size);
  return {type.getFloatSemantics(), APInt(type.getWidth(), bits)};
}

/// Ordinary floats, or those at which rewrites go wrong.
enum class Floats { Ordinary, Extreme };

uint64_t randomFloat(FloatType type, Floats floats, std::mt19937_64 &random) {
  const llvm::fltSemantics &semantics = type.getFloatSemantics();
  std::array special{APFloat::getZero(semantics), APFloat::getInf(semantics),
                     APFloat::getNaN(semantics), APFloat::getLargest(semantics),
                     APFloat::getSmallest(semantics)};
  // Halves land on the ties and the bounds of conversions to 8 bits.
  double number = floats == Floats::Ordinary || random() % 2
                      ? std::uniform_real_distribution(0.0, 4.0)(random)
                      : static_cast<double>(random() % 1024) / 2;
  APFloat value = floats == Floats::Extreme && random() % 2
                      ? special[random() % special.size()]
                      : FloatAttr::get(type, number).getValue();
  return (random() % 2 ? value : -value).bitcastToAPInt().getZExtValue();
}

/// Every magnitude is as likely, and so are the numbers next to powers of two.
uint64_t randomInteger(Type type, std::mt19937_64 &random) {
  unsigned width = type.getIntOrFloatBitWidth();
  uint64_t power = uint64_t{1} << (random() % width);
  uint64_t magnitude = random() % 2 ? random() % power : power - random() % 2;
  APInt bits = APInt(64, random() % 2 ? magnitude : -magnitude).trunc(width);
  return type.isSignlessInteger() && width > 1 ? bits.getSExtValue()
                                               : bits.getZExtValue();
}

Array randomArray(Value argument, Floats floats, std::mt19937_64 &random) {
  RankedTensorType type = graph::tensorTypeOf(argument);
  Array array{graph::elementTypeOf(argument)};
  // A cast may say what a dynamic extent has to be.
  ArrayRef<int64_t> shape = type.getShape();
  for (Operation *user : argument.getUsers())
    if (isa<graph::CastOp>(user) && !type.hasStaticShape())
      shape = graph::tensorTypeOf(user->getResult(0)).getShape();
  for (int64_t extent : shape)
    array.shape.push_back(ShapedType::isDynamic(extent) ? 7 : extent);
  auto floatType = dyn_cast<FloatType>(type.getElementType());
  for (int64_t count = llvm::product_of(array.shape); count > 0; --count)
    append(array, floatType ? randomFloat(floatType, floats, random)
                            : randomInteger(type.getElementType(), random));
  return array;
}

/// With no `tolerance`, the bits must agree, NaN payloads aside. A tolerance is
/// in units of the type's epsilon, at the size of the largest result.
void expectSame(const Array &found, const Array &expected, Type element,
                std::optional<double> tolerance) {
  ASSERT_EQ(found.shape, expected.shape);
  auto type = dyn_cast<FloatType>(element);
  if (!type) {
    EXPECT_EQ(found.data, expected.data);
    return;
  }
  size_t count = llvm::product_of(expected.shape);
  double largest = 0;
  for (size_t index = 0; index < count; ++index)
    if (APFloat y = floatAt(expected, index, type); y.isFinite())
      largest = std::max(largest, std::abs(y.convertToDouble()));
  double unit = std::ldexp(largest, 1 - type.getFPMantissaWidth());
  for (size_t index = 0; index < count; ++index) {
    APFloat x = floatAt(found, index, type);
    APFloat y = floatAt(expected, index, type);
    if (tolerance && y.isFinite())
      ASSERT_NEAR(x.convertToDouble(), y.convertToDouble(), *tolerance * unit);
    else
      ASSERT_TRUE(x.bitwiseIsEqual(y) || (x.isNaN() && y.isNaN()))
          << x.convertToDouble() << " for " << y.convertToDouble();
  }
}

class CanonicalizeTest : public testing::Test {
protected:
  CanonicalizeTest() {
    context.loadDialect<func::FuncDialect, graph::GraphDialect>();
  }

  static OwningOpRef<ModuleOp> canonicalized(ModuleOp module) {
    OwningOpRef<ModuleOp> copy = module.clone();
    PassManager passes(module.getContext());
    buildCanonicalizePipeline(passes, {});
    EXPECT_TRUE(succeeded(passes.run(*copy)));
    return copy;
  }

  /// Compares each function of a lit test with its canonical form.
  void compareCases(const std::string &name,
                    std::optional<double> tolerance = std::nullopt) {
    constexpr int trials = 8;
    auto before = parseSourceFile<ModuleOp>(
        POSTFUSE_LIT_CASES "/" + name + ".mlir", &context);
    ASSERT_TRUE(before);
    OwningOpRef<ModuleOp> after = canonicalized(*before);
    for (auto [original, rewritten] : llvm::zip_equal(
             before->getOps<func::FuncOp>(), after->getOps<func::FuncOp>())) {
      SCOPED_TRACE(original.getName().str());
      for (int trial = 0; trial < trials && !HasFailure(); ++trial) {
        std::vector<Array> arguments;
        for (Value argument : original.getArguments())
          arguments.push_back(randomArray(
              argument, tolerance ? Floats::Ordinary : Floats::Extreme,
              random));
        std::vector<Array> found = reference::interpret(rewritten, arguments);
        std::vector<Array> expected = reference::interpret(original, arguments);
        for (auto [x, y, type] :
             llvm::zip_equal(found, expected, original.getResultTypes()))
          expectSame(x, y, cast<ShapedType>(type).getElementType(), tolerance);
      }
    }
  }

  /// Whether a shift that is clamped to `low..high` becomes a linear. If so, it
  /// must agree on `inputs`.
  bool becomesLinear(int amount, StringRef rounding, int64_t low, int64_t high,
                     const Array &inputs) {
    std::string text = llvm::formatv(R"(
      !t = tensor<?xi32>
      func.func @main(%x: !t) -> !t {{
        %low = arith.constant dense<{2}> : tensor<i32>
        %high = arith.constant dense<{3}> : tensor<i32>
        %0 = postfuse.shift right %x by {0} rounding {1} : !t
        %1 = postfuse.binary max %0, %low : !t, tensor<i32> -> !t
        %2 = postfuse.binary min %1, %high : !t, tensor<i32> -> !t
        return %2 : !t
      })",
                                     amount, rounding, low, high);
    SCOPED_TRACE(text);
    auto before = parseSourceString<ModuleOp>(text, &context);
    OwningOpRef<ModuleOp> after = canonicalized(*before);
    auto original = before->lookupSymbol<func::FuncOp>("main");
    auto rewritten = after->lookupSymbol<func::FuncOp>("main");
    EXPECT_EQ(reference::interpret(rewritten, {&inputs, 1})[0].data,
              reference::interpret(original, {&inputs, 1})[0].data);
    return rewritten.getOps<graph::ShiftOp>().empty();
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  std::mt19937_64 random{1}; // NOLINT(bugprone-random-generator-seed)
};

TEST_F(CanonicalizeTest, ExactRewritesKeepEveryBit) {
  for (const char *name : {"simplify", "raise-selections", "raise-saturation",
                           "raise-requantization", "raise-shuffle",
                           "shift-to-linear", "fold-linears", "pipeline"})
    compareCases(name);
}

TEST_F(CanonicalizeTest, ActivationsAndSumsStayWithinRoundingError) {
  constexpr double tolerance = 4;
  compareCases("raise-activations", tolerance);
  compareCases("fold-into-products", tolerance);
  compareCases("fold-dequantizations", tolerance);
}

/// The neighbours of each multiple of half the divisor near `limit`, and of the
/// powers of two beyond it, with both signs.
Array inputsAround(int64_t limit, int amount) {
  Array inputs{ElementType::S32};
  std::vector<int64_t> centres;
  for (int64_t halves = -4; halves <= 4; ++halves)
    centres.push_back(limit + halves * (int64_t{1} << (amount - 1)));
  for (int64_t power = limit; power <= int64_t{1} << 31; power *= 2)
    centres.push_back(power);
  for (int64_t centre : centres)
    for (int64_t offset = -3; offset <= 3; ++offset)
      for (int64_t sign : {1, -1})
        append(inputs, sign * (centre + offset));
  inputs.shape = {std::ssize(inputs.data) / 4};
  return inputs;
}

TEST_F(CanonicalizeTest, ClampedShiftsAreExactUpToTheWidestClamp) {
  for (int amount = 1; amount <= 23; ++amount) {
    // The results at the ends of the exact range, for each rounding.
    int64_t steps = int64_t{1} << (23 - amount);
    for (auto [rounding, limit, low, high] :
         {std::tuple("floor", 1 << 23, -steps, steps - 1),
          std::tuple("half_up", 1 << 23, 1 - steps, steps),
          std::tuple("half_even", 1 << 24, -2 * steps, 2 * steps)}) {
      Array inputs = inputsAround(limit, amount);
      EXPECT_TRUE(becomesLinear(amount, rounding, low, high, inputs));
      EXPECT_FALSE(becomesLinear(amount, rounding, low - 1, high, inputs));
      EXPECT_FALSE(becomesLinear(amount, rounding, low, high + 1, inputs));
    }
  }
}

} // namespace
} // namespace postfuse
