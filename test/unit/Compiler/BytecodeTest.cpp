#include "Compiler/Driver/Compiler.h"
#include "Compiler/Driver/InputDialects.h"
#include "Core/Support.h"

#include "mlir/Bytecode/BytecodeWriter.h"

namespace postfuse {
namespace {

constexpr std::string_view layer = R"(
func.func @main(%x: tensor<?x3xf32, #postfuse.tag<"ba">>) -> tensor<?x2xf32> {
  %w = arith.constant dense<[[1., 2., 3.], [4., 5., 6.]]> : tensor<2x3xf32>
  %0 = postfuse.inner_product %x, %w
      : tensor<?x3xf32, #postfuse.tag<"ba">>, tensor<2x3xf32> -> tensor<?x2xf32>
  %1 = postfuse.eltwise relu %0 : tensor<?x2xf32>
  %2 = postfuse.binary mul %0, %1
      : tensor<?x2xf32>, tensor<?x2xf32> -> tensor<?x2xf32>
  return %2 : tensor<?x2xf32>
})";

class Bytecode : public testing::Test {
protected:
  void SetUp() override {
    ImportedFunction imported = compiler.import({layer});
    // The file then stores an order of uses.
    imported.function.walk([](mlir::Operation *op) {
      for (mlir::Value result : op->getResults())
        if (result.hasNUses(2))
          result.shuffleUseList({1, 0});
    });
    llvm::raw_string_ostream stream(file);
    ASSERT_TRUE(succeeded(mlir::writeBytecodeToFile(*imported.module, stream)));
  }

  /// Why `source` is refused; empty if it compiles.
  std::string refusalOf(std::string_view source) {
    try {
      compiler.compile({source});
      return "";
    } catch (const Error &error) {
      return error.what();
    }
  }

  Compiler compiler{registerInputDialects};
  std::string file;
};

TEST_F(Bytecode, IsRefusedWhereverItIsCut) {
  EXPECT_EQ(refusalOf(file), "");
  for (size_t size = 4; size < file.size(); ++size)
    EXPECT_TRUE(refusalOf(file.substr(0, size)).starts_with("<source>:"))
        << size;
}

TEST_F(Bytecode, CompilesOrIsRefusedWithAnyBitFlipped) {
  std::string refusals;
  for (char &byte : file)
    for (int bit = 0; bit < CHAR_BIT; ++bit) {
      byte ^= 1 << bit;
      refusals += refusalOf(file);
      byte ^= 1 << bit;
    }
  for (std::string_view reason :
       {"expected a count of at most", "got one that holds itself",
        "expected an order of 2 uses", "expected the data of a 'tensor<",
        "expected the type of a number", "invalid tensor dimension size"})
    EXPECT_NE(refusals.find(reason), std::string::npos) << reason;
}

} // namespace
} // namespace postfuse
