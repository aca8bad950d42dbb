#include "Canonicalize/Passes.h"

#include "Canonicalize/Patterns.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace postfuse::canonicalize;

namespace postfuse {

#define GEN_PASS_DEF_SIMPLIFYPASS
#define GEN_PASS_DEF_RAISEPASS
#define GEN_PASS_DEF_FOLDINTOPRODUCTSPASS
#define GEN_PASS_DEF_SHIFTTOLINEARPASS
#define GEN_PASS_DEF_FOLDLINEARSPASS
#define GEN_PASS_REGISTRATION
#include "Canonicalize/Passes.h.inc"

Value canonicalize::createNumber(OpBuilder &builder, Location location,
                                 Type type, double number) {
  if (isa<FloatType>(type))
    return graph::createScalar(builder, location, FloatAttr::get(type, number));
  APInt bits =
      llvm::APIntOps::RoundDoubleToAPInt(number, type.getIntOrFloatBitWidth());
  return graph::createScalar(builder, location, IntegerAttr::get(type, bits));
}

void populateSimplificationPatterns(RewritePatternSet &patterns) {
  populateIdentityPatterns(patterns);
  populateConversionPatterns(patterns);
}

void populateRaisingPatterns(RewritePatternSet &patterns,
                             RewriteListener &listener) {
  populateCheckPatterns(patterns, listener);
  populateSelectionPatterns(patterns);
  populateActivationPatterns(patterns);
  populateSaturationPatterns(patterns);
  populateRequantizationPatterns(patterns, listener);
  populateShufflePatterns(patterns);
  populateBorderPatterns(patterns);
  populateReductionPatterns(patterns);
}

namespace {

/// A pass that applies the patterns which it populates a set with.
template <typename Base> struct PatternPass : Base {
  using Base::Base;

  virtual void populate(RewritePatternSet &patterns,
                        RewriteListener &listener) = 0;

  void runOnOperation() override {
    if (failed(applyPatterns(this->getOperation(),
                             [&](auto &patterns, auto &listener) {
                               populate(patterns, listener);
                             })))
      this->signalPassFailure();
  }
};

struct SimplifyPass : PatternPass<impl::SimplifyPassBase<SimplifyPass>> {
  void populate(RewritePatternSet &patterns, RewriteListener &) override {
    populateSimplificationPatterns(patterns);
  }

  void runOnOperation() override {
    PatternPass::runOnOperation();
    mergeEqualOps(getOperation());
  }
};

// The passes that match several ops also simplify, so that the ops which they
// meet and which they build are in their simplest form.

struct RaisePass : PatternPass<impl::RaisePassBase<RaisePass>> {
  void populate(RewritePatternSet &patterns,
                RewriteListener &listener) override {
    populateSimplificationPatterns(patterns);
    populateRaisingPatterns(patterns, listener);
  }
};

struct FoldIntoProductsPass
    : PatternPass<impl::FoldIntoProductsPassBase<FoldIntoProductsPass>> {
  void populate(RewritePatternSet &patterns,
                RewriteListener &listener) override {
    populateSimplificationPatterns(patterns);
    populateFoldIntoProductPatterns(patterns, listener);
  }
};

struct ShiftToLinearPass
    : PatternPass<impl::ShiftToLinearPassBase<ShiftToLinearPass>> {
  using PatternPass::PatternPass;

  void populate(RewritePatternSet &patterns,
                RewriteListener &listener) override {
    populateShiftToLinearPatterns(patterns, listener, force);
  }
};

struct FoldLinearsPass
    : PatternPass<impl::FoldLinearsPassBase<FoldLinearsPass>> {
  using PatternPass::PatternPass;

  void populate(RewritePatternSet &patterns, RewriteListener &) override {
    populateFoldLinearPatterns(patterns, fastMath);
  }
};

struct PipelineOptions : PassPipelineOptions<PipelineOptions> {
  Option<bool> fastMath{
      *this, "fast-math",
      llvm::cl::desc("Let linears fold with their neighbours and use FMA")};
  Option<bool> forceShiftToLinear{
      *this, "force-shift-to-linear",
      llvm::cl::desc("Assume that shifted values lie within the exact range")};
};

} // namespace

void buildCanonicalizePipeline(OpPassManager &modulePm,
                               const RewriteOptions &options) {
  modulePm.addPass(createSimplifyPass());
  modulePm.addPass(createRaisePass());
  modulePm.addPass(createFoldIntoProductsPass());
  // Shifts come after the products, whose narrow operands bound the range, and
  // linears come last, because they hide the arithmetic that idioms are made
  // of.
  modulePm.addPass(createShiftToLinearPass({options.forceShiftToLinear}));
  modulePm.addPass(createFoldLinearsPass({options.fastMath}));
  modulePm.addPass(createSimplifyPass());
}

void registerCanonicalizePasses() {
  registerGraphRewritePasses();
  PassPipelineRegistration<PipelineOptions>(
      "postfuse-canonicalize", "Brings the graph dialect to its canonical form",
      [](OpPassManager &modulePm, const PipelineOptions &options) {
        buildCanonicalizePipeline(
            modulePm, {options.fastMath, options.forceShiftToLinear});
      });
}

} // namespace postfuse
