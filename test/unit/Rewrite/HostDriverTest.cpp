// The published patterns, under a driver that a host has set up.

#include "Analysis/GraphOps.h"
#include "postfuse/Patterns.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Remarks.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse {
namespace {

using Strings = std::vector<std::string>;

class HostDriver : public testing::Test {
protected:
  HostDriver() {
    context.loadDialect<func::FuncDialect, GraphDialect>();
    context.getDiagEngine().registerHandler(
        [&](Diagnostic &diagnostic) { messages.push_back(diagnostic.str()); });
    EXPECT_TRUE(succeeded(remark::enableOptimizationRemarks(
        context, nullptr, std::make_unique<remark::RemarkEmittingPolicyAll>(),
        {.missed = "postfuse"}, /*printAsEmitRemarks=*/true)));
  }

  /// Rewrites a function of `%x`, whose `body` ends in `%y`. Both are `!t`.
  LogicalResult
  run(const std::string &type, const std::string &body,
      function_ref<void(RewritePatternSet &, RewriteListener &)> populate) {
    module = parseSourceString<ModuleOp>(
        "!t = " + type + "\nfunc.func @main(%x: !t) -> !t {" + body +
            "\nreturn %y : !t }",
        &context);
    if (!module)
      throw std::invalid_argument(messages.back());
    RewriteListener listener;
    RewritePatternSet patterns(&context);
    populate(patterns, listener);
    GreedyRewriteConfig config;
    config.setUseTopDownTraversal(isTopDown).setListener(listens ? &listener
                                                                 : nullptr);
    EXPECT_TRUE(
        succeeded(applyPatternsGreedily(*module, std::move(patterns), config)));
    EXPECT_TRUE(succeeded(verify(*module)));
    return listener.status();
  }

  LogicalResult fuse(const std::string &body,
                     const FusionControl &control = {}) {
    return run("tensor<4x4xf32>", body, [&](auto &patterns, auto &listener) {
      populateFusionPatterns(patterns, listener, control);
    });
  }

  /// For each kernel, the ops that it has.
  Strings kernels() {
    Strings found;
    for (Operation &op : cast<func::FuncOp>(module->front()).front()) {
      Strings names;
      op.walk([&](Operation *member) {
        if (isGraphOp(member))
          names.push_back(describe(member));
      });
      if (!names.empty())
        found.push_back(llvm::join(names, ", "));
    }
    return found;
  }

  int64_t countMessages(StringRef part) const {
    return llvm::count_if(messages,
                          [&](StringRef text) { return text.contains(part); });
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
  Strings messages;
  bool isTopDown = true;
  bool listens = true;
};

/// A host's pattern that changes values: relu(x) -> negate(x)
LogicalResult negateRelu(EltwiseOp op, PatternRewriter &rewriter) {
  if (op.getAlgorithm() != Algorithm::Relu)
    return rewriter.notifyMatchFailure(op, "the host's own reason");
  rewriter.replaceOpWithNewOp<EltwiseOp>(op, Algorithm::Negate, op.getInput());
  return success();
}

const std::string diamond = R"(
  %a = postfuse.eltwise exp %x : !t
  %b = postfuse.eltwise relu %a : !t
  %y = postfuse.binary add %a, %b : !t, !t -> !t)";

TEST_F(HostDriver, FusesInEitherDirection) {
  for (bool direction : {true, false}) {
    isTopDown = direction;
    ASSERT_TRUE(succeeded(fuse(diamond)));
    EXPECT_EQ(kernels(), Strings{"eltwise exp, eltwise relu, binary add"});
  }
}

TEST_F(HostDriver, FusesWhatTheHostsPatternBuilds) {
  ASSERT_TRUE(succeeded(
      run("tensor<4xf32>", diamond, [](auto &patterns, auto &listener) {
        populateFusionPatterns(patterns, listener);
        patterns.add(negateRelu);
      })));
  EXPECT_EQ(kernels(), Strings{"eltwise exp, eltwise negate, binary add"});
  EXPECT_EQ(messages, Strings());
}

TEST_F(HostDriver, VetoHoldsAgainstACommonUser) {
  ASSERT_TRUE(succeeded(fuse(diamond, [](OpOperand *operand) {
    return describe(operand->getOwner()) != "eltwise relu";
  })));
  EXPECT_EQ(kernels(), (Strings{"eltwise exp", "eltwise relu, binary add"}));
  EXPECT_EQ(countMessages("the host compiler keeps"), 1);
}

TEST_F(HostDriver, VetoStoresAViewAndOutlastsLaterFusion) {
  ASSERT_TRUE(succeeded(fuse(R"(
      %a = postfuse.transpose %x [1, 0] : !t -> !t
      %y = postfuse.eltwise exp %a : !t)",
                             [](OpOperand *) { return false; })));
  const Strings apart = {"transpose", "eltwise exp"};
  EXPECT_EQ(kernels(), apart);

  RewriteListener listener;
  RewritePatternSet patterns(&context);
  populateFusionPatterns(patterns, listener);
  ASSERT_TRUE(succeeded(
      applyPatternsGreedily(*module, std::move(patterns),
                            GreedyRewriteConfig().setListener(&listener))));
  EXPECT_EQ(kernels(), apart);
}

TEST_F(HostDriver, FusionWithoutItsListenerIsAnError) {
  listens = false;
  EXPECT_TRUE(failed(fuse(diamond)));
  EXPECT_EQ(countMessages("expected the greedy driver to have the listener"),
            1);
}

TEST_F(HostDriver, DeclinedRewriteIsOneRemark) {
  // The second shift changes the function, so the driver goes over it again.
  ASSERT_TRUE(succeeded(run("tensor<4xi32>", R"(
      %a = postfuse.shift left %x by 9 : !t
      %y = postfuse.shift right %a by 0 : !t)",
                            [](auto &patterns, auto &listener) {
                              populateShiftToLinearPatterns(patterns, listener);
                            })));
  EXPECT_EQ(kernels(), Strings{"shift left"});
  EXPECT_EQ(countMessages("the linear is exact in"), 1);
}

TEST_F(HostDriver, RangesFollowTheHostsChanges) {
  // From the bottom up, the shift first sees an input that the negation has
  // made negative. Once the host has dropped that, a linear can shift it
  // logically.
  auto dropNegation = +[](EltwiseOp op, PatternRewriter &rewriter) {
    if (op.getAlgorithm() != Algorithm::Negate)
      return failure();
    rewriter.replaceOp(op, op.getInput());
    return success();
  };
  isTopDown = false;
  for (bool hasListener : {true, false}) {
    listens = hasListener;
    ASSERT_TRUE(succeeded(run("tensor<4xi8>", R"(
        %a = postfuse.eltwise relu %x : !t
        %b = postfuse.eltwise negate %a : !t
        %c = postfuse.binary min %b, %a : !t, !t -> !t
        %y = postfuse.shift logical_right %c by 1 : !t)",
                              [&](auto &patterns, auto &listener) {
                                populateShiftToLinearPatterns(patterns,
                                                              listener);
                                patterns.add(dropNegation);
                              })));
    EXPECT_EQ(kernels().back(), "eltwise linear");
  }
}

} // namespace
} // namespace postfuse
