#include "Import/Swaps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace postfuse {

static void assertEqualExtents(scf::ForOp loop, Value one, Value other) {
  auto type = dyn_cast<RankedTensorType>(one.getType());
  if (!type || one == other)
    return;
  loop.getContext()
      ->loadDialect<arith::ArithDialect, cf::ControlFlowDialect,
                    tensor::TensorDialect>();
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  for (int64_t axis : llvm::seq(type.getRank())) {
    if (!type.isDynamicDim(axis))
      continue;
    Value left = tensor::DimOp::create(builder, one, axis);
    Value right = tensor::DimOp::create(builder, other, axis);
    cf::AssertOp::create(
        builder,
        arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, left, right),
        "the tensors that scf.for swaps have the same extents");
  }
}

void assertSwappedExtents(FunctionOpInterface function) {
  for (auto loop : function.getFunctionBody().front().getOps<scf::ForOp>())
    for (auto [initial, next] :
         llvm::zip_equal(loop.getInitArgs(), loop.getYieldedValues()))
      if (auto carried = dyn_cast<BlockArgument>(next))
        if (OpOperand *other = loop.getTiedLoopInit(carried))
          assertEqualExtents(loop, initial, other->get());
}

} // namespace postfuse
