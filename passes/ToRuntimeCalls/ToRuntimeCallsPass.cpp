#include "ToRuntimeCalls/Passes.h"

#include "Analysis/Functions.h"
#include "Core/Plan/TargetKinds.h"
#include "Core/Support/Error.h"
#include "Graph/Ops.h"
#include "Graph/Tensors.h"
#include "ToRuntimeCalls/Outline.h"
#include "ToRuntimeCalls/Schedule.h"
#include "ToRuntimeCalls/Stub.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Remarks.h"

using namespace mlir;

namespace postfuse {

#define GEN_PASS_DEF_TORUNTIMECALLSPASS
#include "ToRuntimeCalls/Passes.h.inc"

using namespace calls;

namespace {

/// Replaces the parts of the functions in one module.
class Replacer {
public:
  Replacer(ModuleOp module, const PartEncoder &encoder,
           const ToRuntimeCallsPassOptions &options)
      : module(module), symbols(module), encoder(encoder), options(options) {
    module.walk([&](Operation *op) {
      op->getAttrDictionary().walk(
          [&](SymbolRefAttr name) { called.insert(name.getLeafReference()); });
    });
  }

  LogicalResult run() {
    for (auto function : llvm::to_vector(module.getOps<FunctionOpInterface>()))
      if (failed(transformFunctions(
              function, [&](auto sorted) { return replaceParts(sorted); })))
        return failure();
    return success();
  }

private:
  /// Users come before their producers, so that an op which all its users have
  /// repeated is dead by the time that its own part is looked at.
  LogicalResult replaceParts(FunctionOpInterface function) {
    repeatable = findRepeatableOps(function);
    SmallVector<Block *> blocks;
    function.walk<WalkOrder::PreOrder>([&](Block *block) {
      if (isOurs(block->getParentOp()))
        return WalkResult::skip();
      blocks.push_back(block);
      return WalkResult::advance();
    });
    for (Block *block : llvm::reverse(blocks)) {
      for (SmallVector<Part> parts = gatherParts(*block); !parts.empty();) {
        Part part = withoutDeadOps(parts.pop_back_val());
        if (!part.empty() && failed(replace(part, function)))
          return failure();
      }
      // Constants and extents that only the parts read.
      for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*block)))
        if (op.use_empty() && repeatable.erase(&op))
          op.erase();
    }
    for (unsigned index : llvm::seq(function.getNumArguments()))
      function.removeArgAttr(index, graph::constantAttrName);
    return success();
  }

  Part withoutDeadOps(const Part &part) {
    Part live;
    for (Operation *op : llvm::reverse(part)) {
      if (op->use_empty() && isMemoryEffectFree(op))
        erase(op);
      else
        live.push_back(op);
    }
    return Part(llvm::reverse(live));
  }

  void erase(Operation *op) {
    op->walk([&](Operation *inner) { repeatable.erase(inner); });
    op->erase();
  }

  LogicalResult replace(const Part &part, FunctionOpInterface function) {
    // Calls from within the program may each pass another value.
    bool bindsConstants = !called.contains(function.getNameAttr());
    OutlinedPart outlined = outline(part, repeatable, bindsConstants);
    ImplicitLocOpBuilder builder(part.front()->getLoc(), part.front());
    func::FuncOp stub;
    try {
      stub = createStub(
          symbols, builder.getLoc(), "postfuse_part_" + std::to_string(count++),
          builder.getFunctionType(ValueRange(outlined.inputs).getTypes(),
                                  ValueRange(outlined.outputs).getTypes()),
          {.contents = encoder(std::move(outlined.module), options),
           .target = int64_t(targetNumber(options.target)),
           .threads = options.threads});
    } catch (const Error &error) {
      return emitError(builder.getLoc(), error.what());
    }
    remark::passed(
        builder.getLoc(),
        remark::RemarkOpts::name("runtime-call").category("postfuse"))
        << remark::reason("{0} of our ops can run together, as @{1}",
                          part.size(), stub.getName());

    auto call = func::CallOp::create(builder, stub, outlined.inputs);
    for (auto [output, result] : llvm::zip(outlined.outputs, call.getResults()))
      output.replaceAllUsesWith(result);
    for (Operation *op : llvm::reverse(part))
      erase(op);
    return success();
  }

  ModuleOp module;
  SymbolTable symbols;
  const PartEncoder &encoder;
  const ToRuntimeCallsPassOptions &options;
  DenseSet<StringAttr> called;
  OpSet repeatable;
  unsigned count = 0;
};

struct ToRuntimeCallsPass : impl::ToRuntimeCallsPassBase<ToRuntimeCallsPass> {
  using Base::Base;

  void runOnOperation() override {
    try {
      targetNumber(target);
    } catch (const Error &error) {
      emitError(getOperation().getLoc(), error.what());
      return signalPassFailure();
    }
    ToRuntimeCallsPassOptions options = {target, threads, fastMath,
                                         foldConstants};
    getOperation().walk([&](ModuleOp module) {
      if (failed(Replacer(module, encoder, options).run()))
        signalPassFailure();
    });
  }

  PartEncoder encoder = [](const auto &, const auto &) -> std::string {
    fail("expected the pass to be created with an encoder");
  };
};

} // namespace

std::unique_ptr<Pass>
createToRuntimeCallsPass(PartEncoder encoder,
                         const ToRuntimeCallsPassOptions &options) {
  auto pass = std::make_unique<ToRuntimeCallsPass>(options);
  pass->encoder = std::move(encoder);
  return pass;
}

} // namespace postfuse
