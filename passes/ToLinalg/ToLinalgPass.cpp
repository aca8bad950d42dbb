#include "ToLinalg/Passes.h"

#include "Analysis/GraphOps.h"
#include "Core/Support/Error.h"
#include "Decompose/AxisOps.h"
#include "Decompose/Spatial.h"
#include "Graph/ControlFlow.h"
#include "Kernel/Build.h"
#include "Rewrite/Pattern.h"
#include "ToLinalg/Types.h"
#include "ToLinalg/Unit.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;

namespace postfuse {

#define GEN_PASS_DEF_TOLINALGPASS
#include "ToLinalg/Passes.h.inc"

using namespace structured;

/// Erases the ops that lowering has made or left without a use. Those of other
/// dialects that had none before are `spared`.
static void eraseDeadOps(ModuleOp module, const DenseSet<Operation *> &spared) {
  module.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (!spared.contains(op) && isOpTriviallyDead(op))
      op->erase();
  });
}

/// Remarks on the generics between `previous`, which may be null, and `unit`.
static void remarkOnUnit(Operation *unit, Operation *previous) {
  int generics = 0;
  for (Operation *op = unit; op != previous; op = op->getPrevNode())
    generics += isa<linalg::GenericOp>(op) && !op->use_empty();
  remarkMade(unit, "to-linalg",
             describe(unit) + " becomes " + Twine(generics) +
                 (generics == 1 ? " generic" : " generics"));
}

static LogicalResult lowerModule(ModuleOp module) {
  auto slidesWindow = [](Operation *op) {
    return isa<graph::ConvolutionOp, graph::PoolOp>(op)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  if (module.walk(slidesWindow).wasInterrupted() &&
      failed(applyPatterns(module, [](RewritePatternSet &patterns, auto &) {
        populateWindowPatterns(patterns);
      })))
    return failure();

  DenseSet<Operation *> spared;
  module.walk([&](Operation *op) {
    if (op->use_empty())
      spared.insert(op);
  });
  PatternRewriter rewriter(module.getContext());
  module.walk([&](graph::AxisOpInterface op) {
    spared.erase(op);
    std::ignore = decomposeAxisOp(op, rewriter);
  });
  FailureOr<Boundaries> boundaries = convertSignatures(module);
  if (failed(boundaries))
    return failure();

  SmallVector<Operation *> units;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!becomesKernel(op))
      return WalkResult::advance();
    units.push_back(op);
    return WalkResult::skip();
  });
  Storage storage;
  for (UnrealizedConversionCastOp entry : boundaries->entries)
    enterParts(entry, storage);
  for (Operation *unit : units) {
    Operation *previous = unit->getPrevNode();
    lowerUnit(unit, storage, *boundaries);
    remarkOnUnit(unit, previous);
  }

  llvm::append_range(units, boundaries->entries);
  llvm::append_range(units, boundaries->exits);
  for (Operation *op : units)
    op->dropAllReferences();
  for (Operation *op : units)
    op->erase();
  eraseDeadOps(module, spared);
  makeTypesPlain(module);
  graph::unmarkGroups(module);
  return success();
}

namespace {

struct ToLinalgPass : impl::ToLinalgPassBase<ToLinalgPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<cf::ControlFlowDialect, graph::GraphDialect,
                    linalg::LinalgDialect, scf::SCFDialect,
                    tensor::TensorDialect>();
    kernel::insertDependentDialects(registry);
  }

  void runOnOperation() override {
    try {
      if (succeeded(lowerModule(getOperation())))
        return;
    } catch (const Error &error) {
      getOperation().emitError(error.what());
    }
    signalPassFailure();
  }
};

} // namespace
} // namespace postfuse
