#include "Host/CheckedCasts.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace postfuse::host {
namespace {

/// Whether `op` takes on trust that the rows of its source have no gaps.
bool assumesNoGaps(memref::CastOp op) {
  auto from = dyn_cast<MemRefType>(op.getSource().getType());
  auto to = dyn_cast<MemRefType>(op.getType());
  return from && to && from.isStrided() && !from.getLayout().isIdentity() &&
         to.getLayout().isIdentity() && to.getRank() > 1 &&
         !ShapedType::isStaticShape(to.getShape().drop_front());
}

// cast(x)  ->  if x is row-major then cast(x) else a copy of x
void check(memref::CastOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto type = cast<MemRefType>(op.getType());
  auto view = memref::ExtractStridedMetadataOp::create(builder, op.getSource());
  ValueRange sizes = view.getSizes();
  ValueRange strides = view.getStrides();

  Value isRowMajor = arith::ConstantIntOp::create(builder, 1, /*width=*/1);
  Value one = arith::ConstantIndexOp::create(builder, 1);
  Value span = one;
  auto equal = [&](Value left, Value right) -> Value {
    return arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, left,
                                 right);
  };
  for (auto [size, stride] : llvm::reverse(llvm::zip(sizes, strides))) {
    // An axis of one element may have any stride. A program that casts such a
    // buffer itself may write through the cast, so it must not get a copy.
    Value abuts = equal(stride, span);
    Value fits = arith::OrIOp::create(builder, abuts, equal(size, one));
    isRowMajor = arith::AndIOp::create(builder, isRowMajor, fits);
    span = arith::MulIOp::create(builder, span, size);
  }

  auto choice =
      scf::IfOp::create(builder, type, isRowMajor, /*withElseRegion=*/true);
  op.getResult().replaceAllUsesWith(choice.getResult(0));
  op->moveBefore(choice.thenBlock(), choice.thenBlock()->end());
  builder.setInsertionPointAfter(op);
  scf::YieldOp::create(builder, op.getResult());

  builder.setInsertionPointToStart(choice.elseBlock());
  SmallVector<Value> dynamicSizes;
  for (int64_t axis = 0; axis < type.getRank(); ++axis)
    if (type.isDynamicDim(axis))
      dynamicSizes.push_back(sizes[axis]);
  Value copy = memref::AllocOp::create(builder, type, dynamicSizes);
  memref::CopyOp::create(builder, op.getSource(), copy);
  scf::YieldOp::create(builder, copy);
}

struct CheckedCastsPass : PassWrapper<CheckedCastsPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CheckedCastsPass)

  void getDependentDialects(DialectRegistry &registry) const override {
    registry
        .insert<arith::ArithDialect, memref::MemRefDialect, scf::SCFDialect>();
  }

  void runOnOperation() override {
    SmallVector<memref::CastOp> casts;
    getOperation()->walk([&](memref::CastOp op) {
      if (assumesNoGaps(op))
        casts.push_back(op);
    });
    llvm::for_each(casts, check);
  }
};

} // namespace

std::unique_ptr<Pass> createCheckedCastsPass() {
  return std::make_unique<CheckedCastsPass>();
}

} // namespace postfuse::host
