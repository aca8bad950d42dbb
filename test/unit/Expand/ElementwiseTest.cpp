// Compares the expansion of every op, on every element type that it takes, with
// the reference interpreter.

#include "Expand/Elementwise.h"
#include "Compiler/Reference/Interpreter.h"
#include "Formula.h"
#include "Graph/Ops.h"
#include "Graph/Tensors.h"

#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Support/DebugStringHelper.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

namespace postfuse::test {
namespace {

using namespace graph;
using enum ElementType;
using mlir::ValueRange;

/// Whether an op's result is defined bit for bit, or within an error.
enum class Match { Exact, Close };

/// Every combination of awkward values, as one column per operand.
std::vector<std::vector<uint64_t>>
combinationsOf(llvm::ArrayRef<ElementType> types) {
  bool isUnary = types.size() == 1;
  size_t rows = isUnary ? 120 : 600;
  std::vector<std::vector<uint64_t>> columns;
  size_t period = 1;
  for (ElementType type : types) {
    std::vector<uint64_t> values = awkwardCarriers(type, isUnary ? 100 : 5);
    // Past two operands there are too many, so the rest cycle at their own
    // pace.
    size_t pace = columns.size() < 2 ? period : 2 * columns.size() + 1;
    std::vector<uint64_t> &column = columns.emplace_back(rows);
    for (size_t row = 0; row < rows; ++row)
      column[row] = values[row / pace % values.size()];
    period *= values.size();
  }
  return columns;
}

Array toArray(llvm::ArrayRef<uint64_t> carriers, ElementType type) {
  Array array = {type, {static_cast<int64_t>(carriers.size())}};
  for (uint64_t carrier : carriers)
    for (int byte = 0; byte < byteSize(type, 1); ++byte)
      array.data.push_back(static_cast<std::byte>(carrier >> 8 * byte));
  return array;
}

uint64_t carrierAt(const Array &array, size_t row) {
  size_t size = byteSize(array.type, 1);
  uint64_t bits = 0;
  std::memcpy(&bits, &array.data[row * size], size);
  return carrierBits(bits, array.type);
}

bool agree(uint64_t found, uint64_t expected, ElementType type, Match match) {
  long double a = exactValue(found, type);
  long double b = exactValue(expected, type);
  if (found == expected || (std::isnan(a) && std::isnan(b)))
    return true;
  if (match == Match::Exact || !std::isfinite(a - b))
    return false;
  // A small error may still decide how the result is rounded to its type.
  bool areNeighbours = found + 1 == expected || expected + 1 == found;
  return areNeighbours || std::abs(a - b) <= 1e-5 * std::abs(b) + 1e-7;
}

class Elementwise : public testing::Test {
protected:
  Elementwise() {
    context.loadDialect<GraphDialect, mlir::func::FuncDialect>();
  }

  mlir::RankedTensorType tensorOf(ElementType type, int64_t rows) {
    return mlir::RankedTensorType::get({rows}, getScalarType(&context, type));
  }

  /// Checks the op that `create` makes of a result type and operands, unless
  /// the verifier refuses it.
  void
  check(llvm::ArrayRef<ElementType> types, ElementType resultType, Match match,
        llvm::function_ref<mlir::Operation *(mlir::Type, ValueRange)> create) {
    std::vector<std::vector<uint64_t>> columns = combinationsOf(types);
    size_t rows = columns[0].size();
    llvm::SmallVector<mlir::Type> inputs;
    std::vector<Array> arguments;
    for (auto [type, column] : llvm::zip_equal(types, columns)) {
      inputs.push_back(tensorOf(type, rows));
      arguments.push_back(toArray(column, type));
    }
    mlir::Type result = tensorOf(resultType, rows);
    mlir::OwningOpRef function = mlir::func::FuncOp::create(
        location, "main", builder.getFunctionType(inputs, result));
    builder.setInsertionPointToStart(function->addEntryBlock());
    mlir::Operation *op = create(result, function->getArguments());
    mlir::func::ReturnOp::create(builder, location, op->getResults());
    if (mlir::failed(mlir::verify(*function)))
      return;
    ++checked;

    ASSERT_TRUE(isElementwise(op));
    Formula formula(types,
                    [&](const auto &x) { return expandElementwise(op, x); });
    ASSERT_EQ(formula.program.back().type, carrierOf(resultType));
    Array expected = reference::interpret(*function, arguments)[0];
    for (size_t row = 0; row < rows; ++row) {
      llvm::SmallVector<uint64_t> loads;
      for (const std::vector<uint64_t> &column : columns)
        loads.push_back(column[row]);
      uint64_t found = run(formula.program, loads);
      if (!agree(found, carrierAt(expected, row), resultType, match))
        FAIL() << mlir::debugString(*op) << " on "
               << testing::PrintToString(loads) << ": found " << found
               << ", expected " << carrierAt(expected, row);
    }
  }

  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  mlir::ScopedDiagnosticHandler quiet{&context, [](mlir::Diagnostic &) {}};
  mlir::OpBuilder builder{&context};
  mlir::Location location = builder.getUnknownLoc();
  /// How many ops were valid.
  int checked = 0;
};

Match matchFor(Algorithm algorithm) {
  using enum Algorithm;
  return llvm::is_contained({Relu, Linear, Clip, ClipV2, Abs, Square, Sqrt,
                             Round, Negate, Floor, Ceil, Reciprocal, Trunc,
                             RoundAway, LeadingZeros},
                            algorithm)
             ? Match::Exact
             : Match::Close;
}

TEST_F(Elementwise, Eltwise) {
  for (unsigned i = 0; i <= getMaxEnumValForAlgorithm(); ++i)
    for (ElementType type : allTypes())
      for (auto [alpha, beta] : {std::pair(0.0F, 0.0F),
                                 {0.25F, 0},
                                 {-1.5F, 0},
                                 {1, 2.5F},
                                 {-1.5F, 3},
                                 {-1.5F, -0.5F}})
        check({type}, type, matchFor(Algorithm(i)),
              [&](mlir::Type, ValueRange x) {
                return EltwiseOp::create(builder, location, Algorithm(i), x[0],
                                         alpha, beta);
              });
  EXPECT_GE(checked, 800);
}

TEST_F(Elementwise, Binary) {
  for (unsigned i = 0; i <= getMaxEnumValForBinaryKind(); ++i)
    for (ElementType type : allTypes()) {
      auto kind = BinaryKind(i);
      bool compares = kind >= BinaryKind::Eq && kind <= BinaryKind::Ge;
      check({type, type}, compares ? Bool : type,
            kind == BinaryKind::Pow || kind == BinaryKind::Atan2 ? Match::Close
                                                                 : Match::Exact,
            [&](mlir::Type, ValueRange x) {
              return BinaryOp::create(builder, location, kind, x[0], x[1]);
            });
    }
  EXPECT_GE(checked, 240);
}

TEST_F(Elementwise, Select) {
  for (ElementType type : allTypes())
    check({Bool, type, type}, type, Match::Exact,
          [&](mlir::Type, ValueRange x) {
            return SelectOp::create(builder, location, x[0], x[1], x[2]);
          });
  EXPECT_EQ(checked, 16);
}

TEST_F(Elementwise, Sum) {
  for (ElementType type : allTypes())
    for (ElementType previous : allTypes())
      check({type, previous}, type, Match::Exact,
            [&](mlir::Type result, ValueRange x) {
              return SumOp::create(builder, location, result, x[0], x[1],
                                   llvm::APFloat(isFloat(type) ? 0.3F : 1), -3);
            });
  EXPECT_GE(checked, 150);
}

TEST_F(Elementwise, Shift) {
  for (ElementType type : allTypes())
    for (unsigned kind = 0; kind <= getMaxEnumValForShiftKind(); ++kind)
      for (unsigned rounding = 0; rounding <= getMaxEnumValForRounding();
           ++rounding) {
        auto by = [&](auto amount, ValueRange x) {
          return ShiftOp::create(builder, location, ShiftKind(kind), x[0],
                                 amount, Rounding(rounding));
        };
        check({type}, type, Match::Exact,
              [&](mlir::Type, ValueRange x) { return by(int64_t{3}, x); });
        for (ElementType amount : {S8, U64})
          check({type, amount}, type, Match::Exact,
                [&](mlir::Type, ValueRange x) { return by(x[1], x); });
      }
  EXPECT_GE(checked, 270);
}

TEST_F(Elementwise, FixedPointMultiply) {
  for (unsigned i = 0; i <= getMaxEnumValForFixedPointRounding(); ++i)
    for (ElementType shift : integerTypes())
      check({S32, S32, shift}, S32, Match::Exact,
            [&](mlir::Type result, ValueRange x) {
              return FixedPointMultiplyOp::create(builder, location, result,
                                                  x[0], x[1], x[2],
                                                  FixedPointRounding(i));
            });
  EXPECT_GE(checked, 30);
}

TEST_F(Elementwise, ReorderWithEachSetOfParameters) {
  for (auto [from, to] :
       {std::pair(F32, S8), {U8, BF16}, {S32, U8}, {F16, E4M3}, {S64, Bool}})
    for (unsigned present = 0; present < 64; ++present) {
      std::array parameterTypes = {F32, S32, F16, U8, to};
      llvm::SmallVector<ElementType> types = {from};
      for (auto [i, type] : llvm::enumerate(parameterTypes))
        if (present >> i & 1)
          types.push_back(type);
      check(types, to, Match::Exact, [&](mlir::Type result, ValueRange x) {
        std::array<mlir::Value, 5> p;
        for (size_t i = 0, next = 1; i < p.size(); ++i)
          p[i] = present >> i & 1 ? x[next++] : mlir::Value();
        return ReorderOp::create(
            builder, location, result, x[0], p[0], p[1], p[2], p[3], p[4],
            llvm::APFloat(p[4] ? 0.7F : 1), /*saturate=*/present >> 5);
      });
    }
  EXPECT_GE(checked, 200);
}

TEST_F(Elementwise, CastAndBitcast) {
  for (ElementType from : allTypes())
    for (ElementType to : allTypes()) {
      check({from}, to, Match::Exact, [&](mlir::Type result, ValueRange x) {
        return CastOp::create(builder, location, result, x[0]);
      });
      check({from}, to, Match::Exact, [&](mlir::Type result, ValueRange x) {
        return BitcastOp::create(builder, location, result, x[0]);
      });
    }
  EXPECT_GE(checked, 300);
}

} // namespace
} // namespace postfuse::test
