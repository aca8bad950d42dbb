#include "Import/Inline.h"

#include "mlir/Analysis/CallGraph.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/Remarks.h"
#include "llvm/ADT/SCCIterator.h"

using namespace mlir;

namespace postfuse::importer {

using OpSet = DenseSet<Operation *>;

/// Calls that nest can double a program at each level.
static constexpr int64_t mostInlinedOps = 1'000'000;

static OpSet findRecursiveFunctions(ModuleOp module) {
  OpSet recursive;
  const CallGraph calls(module);
  for (auto cycle = llvm::scc_begin(&calls); !cycle.isAtEnd(); ++cycle)
    if (cycle.hasCycle())
      for (const CallGraphNode *node : *cycle)
        if (!node->isExternal())
          recursive.insert(node->getCallableRegion()->getParentOp());
  return recursive;
}

/// Why `call` must stay, or nothing.
static StringRef findObstacle(func::CallOp call, func::FuncOp callee,
                              const OpSet &recursive) {
  if (callee.isExternal())
    return "has no body";
  if (recursive.contains(callee))
    return "is recursive";
  if (!callee.getBody().hasOneBlock() ||
      !isa<func::ReturnOp>(callee.front().getTerminator()))
    return "has branches";
  if (call.getNoInline() || callee.getNoInline())
    return "is marked no_inline";
  return {};
}

static LogicalResult inlineCallsIn(Operation *root,
                                   SymbolTableCollection &symbols,
                                   const OpSet &recursive,
                                   int64_t &inlinedOps) {
  SmallVector<func::CallOp> pending;
  auto enqueue = [&](func::CallOp call) { pending.push_back(call); };
  root->walk(enqueue);
  while (!pending.empty()) {
    func::CallOp call = pending.pop_back_val();
    auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(
        call, call.getCalleeAttr());
    if (StringRef obstacle = findObstacle(call, callee, recursive);
        !obstacle.empty()) {
      remark::missed(call.getLoc(),
                     remark::RemarkOpts::name("inline").category("postfuse"))
          << remark::reason("@{0} {1}", call.getCallee(), obstacle);
      continue;
    }
    callee.getBody().walk([&](Operation *) { ++inlinedOps; });
    if (inlinedOps > mostInlinedOps)
      return emitError(call.getLoc()) << "expected at most " << mostInlinedOps
                                      << " ops from inlining, got more";
    IRMapping mapping;
    mapping.map(callee.getArguments(), call.getOperands());
    OpBuilder builder(call);
    for (Operation &op : callee.front().without_terminator())
      builder.clone(op, mapping)->walk(enqueue);
    for (auto [result, returned] : llvm::zip_equal(
             call.getResults(), callee.front().getTerminator()->getOperands()))
      result.replaceAllUsesWith(mapping.lookup(returned));
    call.erase();
  }
  return success();
}

/// The symbols that `root` and the ops in it refer to.
static SmallVector<Operation *> findReferences(Operation *root,
                                               SymbolTableCollection &symbols) {
  SmallVector<Operation *> references;
  root->walk([&](Operation *op) {
    op->getAttrDictionary().walk([&](SymbolRefAttr name) {
      if (Operation *symbol = symbols.lookupNearestSymbolFrom(op, name))
        references.push_back(symbol);
    });
  });
  return references;
}

LogicalResult inlineCalls(ModuleOp module) {
  SymbolTableCollection symbols;
  OpSet recursive = findRecursiveFunctions(module);

  // Private helpers wait until something that stays turns out to need them.
  OpSet unneeded;
  for (Operation *symbol : findReferences(module, symbols))
    if (auto function = dyn_cast<func::FuncOp>(symbol))
      if (function.isPrivate() && function->getParentOp() == module)
        unneeded.insert(function);

  int64_t inlinedOps = 0;
  SmallVector<Operation *> pending;
  for (Operation &op : llvm::reverse(*module.getBody()))
    if (!unneeded.contains(&op))
      pending.push_back(&op);
  while (!pending.empty()) {
    Operation *root = pending.pop_back_val();
    if (failed(inlineCallsIn(root, symbols, recursive, inlinedOps)))
      return failure();
    for (Operation *symbol : findReferences(root, symbols))
      if (unneeded.erase(symbol))
        pending.push_back(symbol);
  }
  for (Operation *function : unneeded)
    function->erase();
  return success();
}

/// The global that `op` loads, if that is a constant whose value is at hand.
static ml_program::GlobalOp findConstantGlobal(Operation *op,
                                               SymbolTableCollection &symbols) {
  ml_program::GlobalOp global;
  if (auto load = dyn_cast<ml_program::GlobalLoadConstOp>(op))
    global = load.getGlobalOp(symbols);
  else if (auto load = dyn_cast<ml_program::GlobalLoadOp>(op))
    global = load.getGlobalOp(symbols);
  if (!global || global.getIsMutable() || !global.getValue() ||
      !arith::ConstantOp::isBuildableWith(global.getValueAttr(),
                                          global.getType()))
    return nullptr;
  return global;
}

void inlineConstantGlobals(ModuleOp module) {
  SymbolTableCollection symbols;
  OpSet unneeded;
  module.walk([&](Operation *op) {
    ml_program::GlobalOp global = findConstantGlobal(op, symbols);
    if (!global)
      return;
    IRRewriter(op).replaceOpWithNewOp<arith::ConstantOp>(
        op, cast<TypedAttr>(global.getValueAttr()));
    if (global.isPrivate())
      unneeded.insert(global);
  });
  if (unneeded.empty())
    return;
  for (Operation *symbol : findReferences(module, symbols))
    unneeded.erase(symbol);
  for (Operation *global : unneeded)
    global->erase();
}

} // namespace postfuse::importer
