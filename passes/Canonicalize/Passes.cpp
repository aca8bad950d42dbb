#include "Canonicalize/Passes.h"

#include "Canonicalize/Rules.h"
#include "Graph/Ops.h"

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

namespace {

/// Passes that match several ops start from these rules, so that the ops which
/// they meet and which they build are in their simplest form.
RuleSet simplifications() {
  RuleSet rules;
  addIdentityRules(rules);
  addConversionRules(rules);
  return rules;
}

struct SimplifyPass : impl::SimplifyPassBase<SimplifyPass> {
  void runOnOperation() override {
    simplifications().applyTo(getOperation());
    mergeEqualOps(getOperation());
  }
};

struct RaisePass : impl::RaisePassBase<RaisePass> {
  void runOnOperation() override {
    RuleSet rules = simplifications();
    addSelectionRules(rules);
    addActivationRules(rules);
    addSaturationRules(rules);
    addRequantizationRules(rules);
    addShuffleRules(rules);
    addReductionRules(rules);
    rules.applyTo(getOperation());
  }
};

struct FoldIntoProductsPass
    : impl::FoldIntoProductsPassBase<FoldIntoProductsPass> {
  void runOnOperation() override {
    RuleSet rules = simplifications();
    addProductOperandRules(rules);
    rules.applyTo(getOperation());
  }
};

struct ShiftToLinearPass : impl::ShiftToLinearPassBase<ShiftToLinearPass> {
  using Base::Base;

  void runOnOperation() override {
    RuleSet rules;
    addShiftToLinearRules(rules, getOperation(), force);
    rules.applyTo(getOperation());
  }
};

struct FoldLinearsPass : impl::FoldLinearsPassBase<FoldLinearsPass> {
  using Base::Base;

  void runOnOperation() override {
    RuleSet rules;
    addLinearRules(rules, fastMath);
    rules.applyTo(getOperation());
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
