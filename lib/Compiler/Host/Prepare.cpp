#include "Compiler/Host/Prepare.h"

#include "Compiler/Driver/Diagnostics.h"
#include "Compiler/Host/Entry.h"
#include "Graph/Tensors.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Interfaces/RuntimeVerifiableOpInterface.h"

using namespace mlir;

namespace postfuse::host {
namespace {

/// An op that cannot be spelled out stays, for a later pass to report.
void spellOut(Operation *op) {
  IRRewriter rewriter(op);
  if (auto pack = dyn_cast<linalg::PackOp>(op)) {
    std::ignore = linalg::lowerPack(rewriter, pack);
  } else if (auto unpack = dyn_cast<linalg::UnPackOp>(op)) {
    std::ignore = linalg::lowerUnPack(rewriter, unpack);
  } else if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op);
             softmax && softmax.hasPureTensorSemantics()) {
    if (auto results = softmax.decomposeOperation(rewriter); succeeded(results))
      rewriter.replaceOp(op, *results);
  }
}

/// Upstream's expansion of these two forgets that -0 is less than +0.
void keepSignsOfZeros(Operation *op) {
  if (!isa<arith::MinimumFOp, arith::MaximumFOp>(op) ||
      !isa<Float32Type, Float64Type>(op->getResult(0).getType()))
    return;
  IRRewriter rewriter(op);
  Value lhs = op->getOperand(0);
  Value rhs = op->getOperand(1);
  if (isa<arith::MinimumFOp>(op))
    rewriter.replaceOpWithNewOp<LLVM::MinimumOp>(op, lhs, rhs);
  else
    rewriter.replaceOpWithNewOp<LLVM::MaximumOp>(op, lhs, rhs);
}

/// Bufferization assumes that an external function writes its tensors, and
/// cannot copy an unranked one. So a tensor could not be read after its print.
void markPrintersAsReaders(func::FuncOp function) {
  if (!isRunnerPrinter(function))
    return;
  StringRef access = bufferization::BufferizationDialect::kBufferAccessAttrName;
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
    if (isa<TensorType>(type))
      function.setArgAttr(index, access,
                          StringAttr::get(function.getContext(), "read"));
}

/// Keeps automatic deallocation away from the program's own buffers, if it
/// frees any. Those for the results of our parts, which become tensors, are
/// still freed.
void markManualBuffers(Operation *root) {
  auto isDeallocation = [](memref::DeallocOp) {
    return WalkResult::interrupt();
  };
  if (!root->walk(isDeallocation).wasInterrupted())
    return;
  root->walk([](Operation *op) {
    auto function = op->getParentOfType<FunctionOpInterface>();
    if (isa<memref::AllocOp, memref::DeallocOp>(op) && function &&
        !function.getName().starts_with("postfuse_part_"))
      op->setAttr(bufferization::BufferizationDialect::kManualDeallocation,
                  UnitAttr::get(op->getContext()));
  });
}

/// Makes an index that is out of range stop the program with a message.
void checkIndices(Operation *op) {
  auto verifiable = dyn_cast<RuntimeVerifiableOpInterface>(op);
  if (!verifiable ||
      !isa<tensor::ExtractOp, tensor::InsertOp, tensor::ExtractSliceOp,
           memref::LoadOp, memref::StoreOp>(op))
    return;
  OpBuilder builder(op);
  verifiable.generateRuntimeVerification(
      builder, op->getLoc(), [](Operation *failed, StringRef reason) {
        return prefixOf(failed->getLoc()) +
               (failed->getName().getStringRef() + ": " + reason + "\n").str();
      });
}

/// Upstream's lowering lets the size of a huge buffer wrap around.
WalkResult checkSizes(Operation *op) {
  for (Type type : op->getResultTypes()) {
    auto shaped = dyn_cast<ShapedType>(type);
    if (!shaped || !shaped.hasRank())
      continue;
    uint64_t count = 1;
    for (int64_t extent : shaped.getShape())
      if (ShapedType::isStatic(extent))
        count = llvm::SaturatingMultiply<uint64_t>(count, extent);
    if (count > graph::maxTensorElements)
      return op->emitError() << "expected at most " << graph::maxTensorElements
                             << " elements, got " << type;
  }
  return WalkResult::advance();
}

struct PreparePass : PassWrapper<PreparePass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PreparePass)

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<affine::AffineDialect, bufferization::BufferizationDialect,
                    cf::ControlFlowDialect, scf::SCFDialect,
                    linalg::LinalgDialect, LLVM::LLVMDialect>();
  }

  void runOnOperation() override {
    if (getOperation()->walk(checkSizes).wasInterrupted())
      return signalPassFailure();
    getOperation()->walk(checkIndices);
    getOperation()->walk(spellOut);
    getOperation()->walk(keepSignsOfZeros);
    getOperation()->walk(markPrintersAsReaders);
    markManualBuffers(getOperation());
  }
};

} // namespace

std::unique_ptr<Pass> createPreparePass() {
  return std::make_unique<PreparePass>();
}

} // namespace postfuse::host
