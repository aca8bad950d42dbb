#include "Graph/ControlFlow.h"
#include "Import/AxisOps.h"
#include "Import/Broadcasts.h"
#include "Import/ControlFlow.h"
#include "Import/IndexArithmetic.h"
#include "Import/Inline.h"
#include "Import/Normalize.h"
#include "Import/Passes.h"
#include "Import/Statistics.h"
#include "Import/Translations.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Remarks.h"

using namespace mlir;

namespace postfuse::importer {

static StringRef dialectOf(Operation *op) {
  return op->getName().getDialectNamespace();
}

/// The ops under `root`, each before its uses. The bodies of linalg and tensor
/// ops are part of those ops, and are not listed.
static SmallVector<Operation *> collectOps(Operation *root) {
  SmallVector<Operation *> ops;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op != root)
      ops.push_back(op);
    return llvm::is_contained({"linalg", "tensor"}, dialectOf(op)) ||
                   isLinalgExtension(op)
               ? WalkResult::skip()
               : WalkResult::advance();
  });
  return ops;
}

/// Whether `op` computes on tensors, in a dialect that there are translations
/// for. Scalars are translated only if such an op reads them.
static bool isCandidate(Operation *op) {
  if (dialectOf(op) == "linalg" || isLinalgExtension(op))
    return true;
  return llvm::is_contained({"tensor", "tosa", "arith", "math"},
                            dialectOf(op)) &&
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>) &&
         !isa<arith::ConstantOp, tensor::EmptyOp>(op) && !continuesRun(op) &&
         !graph::isRows(op);
}

/// The tensors that replace the results of a candidate.
static Values translate(GraphBuilder &builder, Operation *op) {
  for (Type type : op->getOperandTypes())
    if (isa<BaseMemRefType, UnrankedTensorType>(type))
      requireSupported(type);
  for (Type type : op->getResultTypes())
    requireSupported(type);

  Values results;
  if (dialectOf(op) == "linalg")
    results = translateLinalg(builder, op);
  else if (dialectOf(op) == "tensor")
    results = {translateTensor(builder, op)};
  else if (isLinalgExtension(op))
    results = translateLinalgExtension(builder, op);
  else if (dialectOf(op) == "tosa")
    results = {translateTosa(builder, op)};
  else
    results = translateArithmetic(builder, op,
                                  readOperands(builder, op->getOperands()));
  for (auto [result, type] : llvm::zip_equal(results, op->getResultTypes()))
    result = builder.conform(result, type);
  return results;
}

namespace {

/// What became of the candidates.
struct Outcome {
  DenseSet<Operation *> replaced;
  /// Why each of the others stays.
  DenseMap<Operation *, std::string> reasons;
  /// The new checks that are dead if nothing uses them.
  DenseSet<Operation *> guards;
};

} // namespace

static remark::RemarkOpts importRemark() {
  return remark::RemarkOpts::name("import").category("postfuse");
}

/// Replaces the uses of each op that has a translation. Erases nothing that was
/// there before.
static Outcome translateAll(Operation *root) {
  Outcome outcome;
  GraphBuilder builder(root->getLoc());
  for (Operation *op : collectOps(root)) {
    builder.setInsertionPoint(op);
    builder.setLoc(op->getLoc());
    if (Value index = simplifyIndex(builder, op)) {
      op->getResult(0).replaceAllUsesWith(index);
    } else if (auto assertion = dyn_cast<cf::AssertOp>(op)) {
      if (simplifyAssertion(builder, assertion))
        outcome.replaced.insert(op);
    } else if (op->hasTrait<OpTrait::IsTerminator>()) {
      bypassIdleBroadcasts(builder.extents, op);
    } else if (isCandidate(op)) {
      try {
        op->replaceAllUsesWith(translate(builder, op));
        outcome.replaced.insert(op);
      } catch (const Error &error) {
        outcome.reasons[op] = error.what();
        // The op stays, and makes its own assertions.
        builder.guards.insert_range(builder.assertions);
      }
      builder.assertions.clear();
    }
  }
  outcome.guards = std::move(builder.guards);
  return outcome;
}

/// Removes the ops that were replaced, and what declined translations built.
static void removeDeadOps(Operation *root, const Outcome &outcome) {
  SmallVector<Operation *> ops = collectOps(root);
  for (Operation *op : llvm::reverse(ops))
    if (outcome.replaced.contains(op) || isOpTriviallyDead(op) ||
        (outcome.guards.contains(op) && op->use_empty()))
      op->erase();
}

} // namespace postfuse::importer

namespace postfuse {

#define GEN_PASS_DEF_IMPORTPASS
#include "Import/Passes.h.inc"

namespace {

struct ImportPass : impl::ImportPassBase<ImportPass> {
  using ImportPassBase::ImportPassBase;

  void runOnOperation() override {
    using namespace importer;
    ModuleOp module = getOperation();
    if (failed(inlineCalls(module)))
      return signalPassFailure();
    inlineConstantGlobals(module);
    stripQuantizedTypes(module);
    unwrapScalars(module);
    module.walk([&](FunctionOpInterface function) {
      importGroups(function, noHost, [](Operation *copy) {
        removeDeadOps(copy, translateAll(copy));
      });
    });
    Outcome outcome = translateAll(module);
    removeDeadOps(module, outcome);
    for (Operation *op : collectOps(module))
      if (auto found = outcome.reasons.find(op); found != outcome.reasons.end())
        remark::missed(op->getLoc(), importRemark()) << remark::reason(
            "{0} stays: {1}", op->getName().getStringRef(), found->second);
    widenStatistics(module);
  }
};

} // namespace
} // namespace postfuse
