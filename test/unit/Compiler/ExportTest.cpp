#include "Compiler/Driver/Export.h"
#include "Compiler/Driver/Pipelines.h"
#include "Core/Plan/Validate.h"
#include "Core/Support.h"
#include "Kernel/Build.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace postfuse {
namespace {

using Bytes = std::vector<uint8_t>;

class ExportTest : public testing::Test {
protected:
  ExportTest() {
    DialectRegistry registry;
    registerDialects(registry);
    context.appendDialectRegistry(registry);
    context.getOrLoadDialect("kernel");
  }

  /// The bytes of `constant`, which is given to a kernel.
  Bytes literal(StringRef constant, StringRef type, StringRef trailer = "") {
    std::string text = llvm::formatv(R"(
      func.func @f() {{
        %c = arith.constant {0} : {1}
        kernel.map (%c) loops [] : ({1}) -> () {{
          %0 = arith.constant 0 : i32
        }
        return
      } {2})",
                                     constant, type, trailer);
    auto module = parseSourceString<ModuleOp>(text, &context);
    if (!module)
      fail("the test does not parse");
    Plan plan = exportPlan(module->lookupSymbol<func::FuncOp>("f"));
    Bytes bytes;
    for (std::byte byte : plan.buffers.at(0).literal.bytes)
      bytes.push_back(static_cast<uint8_t>(byte));
    return bytes;
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
};

TEST_F(ExportTest, WritesLiteralsInTheirPhysicalForm) {
  EXPECT_EQ(literal("dense<[1, -2]>", "tensor<2xi16>"),
            (Bytes{1, 0, 0xFE, 0xFF}));
  EXPECT_EQ(literal("dense<1.0>", "tensor<2xbf16>"),
            (Bytes{0x80, 0x3F, 0x80, 0x3F}));
  EXPECT_EQ(literal("dense<[1, -1, -8]>", "tensor<3xi4>"), (Bytes{0xF1, 0x08}));
  EXPECT_EQ(literal("dense<[true, false, true]>", "tensor<3xi1>"),
            (Bytes{1, 0, 1}));
  EXPECT_EQ(literal("dense<true>", "tensor<2xi1>"), (Bytes{1, 1}));
  EXPECT_EQ(literal("sparse<[[1]], [7]>", "tensor<3xi8>"), (Bytes{0, 7, 0}));
  EXPECT_EQ(literal("dense<>", "tensor<0x3xi8>"), Bytes());
  EXPECT_EQ(literal("dense<5>", "tensor<i8>"), Bytes{5});
  EXPECT_EQ(literal("258", "i16"), (Bytes{2, 1}));
}

TEST_F(ExportTest, AppliesLayoutsToLiterals) {
  StringRef rows = "dense<[[1, 2, 3], [4, 5, 6]]>";
  EXPECT_EQ(literal(rows, "tensor<2x3xi8, #postfuse.tag<\"Ba2b\">>"),
            (Bytes{1, 2, 4, 5, 3, 0, 6, 0}));
  EXPECT_EQ(literal(rows, "tensor<2x3xi8, #postfuse.strides<1, 3>>"),
            (Bytes{1, 4, 0, 2, 5, 0, 3, 6}));
  EXPECT_EQ(literal("dense<9>", "tensor<3xi8, #postfuse.tag<\"A2a\">>"),
            (Bytes{9, 9, 9, 0}));
}

TEST_F(ExportTest, ReadsResourcesAndRefusesThoseThatDoNotFit) {
  StringRef blob =
      R"({-# dialect_resources: {builtin: {w: "0x01000000010203"}} #-})";
  EXPECT_EQ(literal("dense_resource<w>", "tensor<3xi8>", blob),
            (Bytes{1, 2, 3}));
  EXPECT_TRUE(failsWith("expected 4 bytes in the resource", [&] {
    literal("dense_resource<w>", "tensor<4xi8>", blob);
  }));
  EXPECT_TRUE(failsWith("expected data for the resource '__elided__'", [&] {
    literal("dense_resource<__elided__>", "tensor<4xi8>");
  }));
  EXPECT_TRUE(failsWith("expands to at most", [&] {
    literal("dense<0>", "tensor<1000000x1000000xi8>");
  }));
}

/// Adds `primitive` to `kernel` with all operand and result types that it
/// takes. The value numbered as a ScalarType has that type.
void appendEveryForm(Kernel &kernel, Primitive primitive) {
  constexpr int64_t typeCount = 4;
  forEachIndex({typeCount, typeCount}, [&](const std::vector<int64_t> &types) {
    Instruction instruction{primitive, static_cast<ScalarType>(types[0])};
    std::fill_n(instruction.operands.begin(), operandCount(primitive),
                types[1]);
    if (primitive == Primitive::Select)
      instruction.operands[0] = static_cast<ValueId>(ScalarType::I1);
    kernel.program.push_back(instruction);
    if (failsWith("", [&] { validateStructure(kernel, 2, 0); }))
      kernel.program.pop_back();
  });
}

TEST_F(ExportTest, EveryPrimitiveSurvivesTheDialect) {
  Step step{.kernel = {.loops = {2, 3}, .reducedAxes = 1},
            .absorbed = {"eltwise \"quoted\""}};
  Kernel &kernel = step.kernel;
  kernel.program = {{Primitive::Constant, ScalarType::I1, {}, 1},
                    {Primitive::Constant, ScalarType::I32, {}, 0xFFFFFFFF},
                    {Primitive::Constant, ScalarType::I64, {}, ~uint64_t{0}},
                    {Primitive::Constant, ScalarType::F32, {}, 0xFF800001}};
  for (auto number = static_cast<int>(Primitive::FAdd);
       number <= static_cast<int>(Primitive::ReduceMax); ++number) {
    size_t before = kernel.program.size();
    appendEveryForm(kernel, static_cast<Primitive>(number));
    EXPECT_GT(kernel.program.size(), before) << number;
  }
  kernel.stores = {{{0, ElementType::U4, IndexMap::loop(0, 2)}, 1}};
  kernel.cleared = {{0, 1, 3}};

  OpBuilder builder(&context);
  kernel::ResultTensor result{RankedTensorType::get({4}, builder.getI8Type())};
  OwningOpRef<Operation *> op =
      kernel::createKernel(builder, builder.getUnknownLoc(), step, {}, result);
  ASSERT_TRUE(succeeded(verify(*op)));
  Step back = kernel::toStep(*op);
  EXPECT_EQ(back.kernel, kernel);
  EXPECT_EQ(back.absorbed, step.absorbed);
}

} // namespace
} // namespace postfuse
