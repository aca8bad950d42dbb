#include "Compiler/Driver/Compiler.h"
#include "Core/Support.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "llvm/ADT/StringExtras.h"

namespace postfuse {
namespace {

constexpr std::string_view layer = R"(
func.func @layer(%x: tensor<?x16xf32>, %w: tensor<8x16xf32> {postfuse.constant})
    -> tensor<?x8xf32> {
  %0 = postfuse.inner_product %x, %w
      : tensor<?x16xf32>, tensor<8x16xf32> -> tensor<?x8xf32>
  %1 = func.call @relu(%0) : (tensor<?x8xf32>) -> tensor<?x8xf32>
  return %1 : tensor<?x8xf32>
}
func.func private @relu(%x: tensor<?x8xf32>) -> tensor<?x8xf32> {
  %0 = postfuse.eltwise relu %x : tensor<?x8xf32>
  return %0 : tensor<?x8xf32>
})";

class CompilerTest : public testing::Test {
protected:
  std::string entryOf(std::string_view text, std::string_view entry = {}) {
    return compiler.import({text}, entry).function.getName().str();
  }

  testing::AssertionResult refuses(std::string_view text,
                                   std::string_view reason) {
    return failsWith(reason, [&] { compiler.compile({text, "in.mlir"}); });
  }

  Compiler compiler;
};

TEST_F(CompilerTest, MakesOneStepOfALayerAndSaysWhy) {
  Module module = compiler.compile({layer, "layer.mlir"});
  const Plan &plan = module.plan;
  EXPECT_EQ(plan.name, "layer");
  ASSERT_EQ(plan.steps.size(), 1U);
  EXPECT_EQ(plan.steps[0].kernel.kind(), Kernel::Kind::Contraction);
  EXPECT_FALSE(plan.buffers[plan.arguments[0]].constant);
  EXPECT_TRUE(plan.buffers[plan.arguments[1]].constant);
  EXPECT_EQ(plan.buffers[plan.results[0]].shape, (Shape{Size::symbol(0), 8}));
  ASSERT_FALSE(module.remarks.empty());
  EXPECT_TRUE(module.remarks.back().location.starts_with("layer.mlir:"));
  EXPECT_FALSE(module.remarks.back().reason.empty());
  EXPECT_EQ(compiler.compile({layer, "layer.mlir"}).remarks, module.remarks);
}

TEST_F(CompilerTest, ReadsWindowsTextAndBytecode) {
  std::string windows =
      "\xEF\xBB\xBF" + llvm::join(llvm::split(layer, '\n'), "\r\n");
  ImportedFunction imported = compiler.import({windows});
  std::string bytecode;
  llvm::raw_string_ostream stream(bytecode);
  ASSERT_TRUE(succeeded(mlir::writeBytecodeToFile(*imported.module, stream)));
  EXPECT_EQ(compiler.compile({bytecode}).plan.steps.at(0).kernel,
            Compiler::compile(imported).plan.steps.at(0).kernel);
  EXPECT_TRUE(refuses("\xFF\xFEm", "got UTF-16"));
}

TEST_F(CompilerTest, SharesTheResourcesThatBytecodeNames) {
  ImportedFunction imported = compiler.import({R"(
    func.func @main(%x: tensor<4xi8>) -> tensor<4xi8> {
      %c = arith.constant dense_resource<c> : tensor<4xi8>
      %0 = postfuse.binary add %x, %c
          : tensor<4xi8>, tensor<4xi8> -> tensor<4xi8>
      return %0 : tensor<4xi8>
    })"});
  std::string bytecode;
  llvm::raw_string_ostream stream(bytecode);
  ASSERT_TRUE(succeeded(mlir::writeBytecodeToFile(*imported.module, stream)));
  std::array<std::byte, 4> data = {};
  Plan plan =
      compiler.compile({.contents = bytecode, .resources = {{"c", {data}}}})
          .plan;
  EXPECT_EQ(plan.buffers.at(1).literal.bytes.data(), data.data());
}

TEST_F(CompilerTest, ChoosesTheEntry) {
  std::string two = "func.func @a() { return } func.func @b() { return }";
  EXPECT_EQ(entryOf(two, "b"), "b");
  EXPECT_EQ(entryOf(two + " func.func @main() { return }"), "main");
  EXPECT_EQ(entryOf("module { module {" + two + "} }", "a"), "a");
  EXPECT_TRUE(refuses(two, "got @a, @b; name the entry"));
  EXPECT_TRUE(failsWith("one of @a, @b, got @c", [&] { entryOf(two, "c"); }));
  EXPECT_TRUE(refuses("", "expected a func.func with a body"));
}

TEST_F(CompilerTest, ListsTheOpsThatItDoesNotRun) {
  std::string text = std::string(layer) + R"(
func.func @other() {
  "host.first"() : () -> ()
  "host.second"() : () -> ()
  return
})";
  EXPECT_EQ(compiler.compile({text}, {.entry = "layer"}).plan.name, "layer");
  EXPECT_TRUE(failsWith(
      "postfuse does not run these ops of @other:\n"
      "  in.mlir:14:3: host.first\n"
      "  in.mlir:15:3: host.second",
      [&] { compiler.compile({text, "in.mlir"}, {.entry = "other"}); }));
}

TEST_F(CompilerTest, ReportsErrorsAndWhatReplacedAnOp) {
  EXPECT_TRUE(refuses("func.func @f() {\n  return %x : i32 }",
                      "in.mlir:2:10: use of undeclared SSA value"));
  EXPECT_TRUE(refuses("%0 = tensor.pack %x", "replaced by 'linalg.pack'"));
}

} // namespace
} // namespace postfuse
