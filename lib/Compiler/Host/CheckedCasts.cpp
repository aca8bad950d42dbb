#include "Compiler/Host/CheckedCasts.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"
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

/// Whether the elements of `view` lie where the `rowMajor` strides put them.
Value isRowMajor(ImplicitLocOpBuilder &builder,
                 memref::ExtractStridedMetadataOp view,
                 ArrayRef<OpFoldResult> rowMajor) {
  auto equal = [&](Value left, OpFoldResult right) -> Value {
    return arith::CmpIOp::create(
        builder, arith::CmpIPredicate::eq, left,
        getValueOrCreateConstantIndexOp(builder, builder.getLoc(), right));
  };
  Value all = equal(view.getOffset(), builder.getIndexAttr(0));
  for (auto [size, stride, expected] :
       llvm::zip(view.getSizes(), view.getStrides(), rowMajor)) {
    // An axis of one element may have any stride. A program that casts such a
    // buffer itself may write through the cast, so it must not get a copy.
    Value isSingle = equal(size, builder.getIndexAttr(1));
    Value fits =
        arith::OrIOp::create(builder, equal(stride, expected), isSingle);
    all = arith::AndIOp::create(builder, all, fits);
  }
  return all;
}

// cast(x)  ->  if x is row-major then x with such strides else a copy of x
void check(memref::CastOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto type = cast<MemRefType>(op.getType());
  auto view = memref::ExtractStridedMetadataOp::create(builder, op.getSource());
  SmallVector<Value> dynamicSizes;
  for (auto [axis, size] : llvm::enumerate(view.getSizes()))
    if (type.isDynamicDim(axis))
      dynamicSizes.push_back(size);
  SmallVector<OpFoldResult> sizes =
      getMixedValues(type.getShape(), dynamicSizes, builder);
  SmallVector<OpFoldResult> strides =
      memref::computeStridesIRBlock(op.getLoc(), builder, sizes);

  auto choice =
      scf::IfOp::create(builder, type, isRowMajor(builder, view, strides),
                        /*withElseRegion=*/true);
  builder.setInsertionPointToStart(choice.thenBlock());
  Value same = memref::ReinterpretCastOp::create(
      builder, type, op.getSource(), builder.getIndexAttr(0), sizes, strides);
  scf::YieldOp::create(builder, same);

  builder.setInsertionPointToStart(choice.elseBlock());
  Value copy = memref::AllocOp::create(builder, type, dynamicSizes);
  memref::CopyOp::create(builder, op.getSource(), copy);
  scf::YieldOp::create(builder, copy);

  op.getResult().replaceAllUsesWith(choice.getResult(0));
  op.erase();
}

struct CheckedCastsPass : PassWrapper<CheckedCastsPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CheckedCastsPass)

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<affine::AffineDialect, arith::ArithDialect,
                    memref::MemRefDialect, scf::SCFDialect>();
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
