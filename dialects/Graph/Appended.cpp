#include "Graph/Appended.h"

#include "mlir/IR/Builders.h"

using namespace mlir;

namespace postfuse::graph {

/// A compensation is an `i32` or an `f32`.
static constexpr int64_t compensationBytes = 4;

Appended Appended::of(QuantizeWeightsOp op) {
  return {Layout::parse(*op.getAppended(), op.getInput().getType().getRank()),
          op.getAxes(), op.getRnn() + op.getS8s8() + op.getZeroPoint()};
}

AffineExpr Appended::countBytes(RankedTensorType weights) const {
  Builder builder(weights.getContext());
  AffineExpr elements = builder.getAffineConstantExpr(1);
  AffineExpr sums = builder.getAffineConstantExpr(compensations);
  for (auto [axis, known] : llvm::enumerate(weights.getShape())) {
    AffineExpr extent = ShapedType::isStatic(known)
                            ? builder.getAffineConstantExpr(known)
                            : builder.getAffineSymbolExpr(axis);
    int64_t block = layout.blockExtent(axis);
    AffineExpr padded = extent.ceilDiv(block) * block;
    elements = elements * padded;
    if (!llvm::is_contained(axes, static_cast<int64_t>(axis)))
      sums = sums * padded;
  }
  return (elements.ceilDiv(compensationBytes) + sums) * compensationBytes;
}

RankedTensorType Appended::typeFor(RankedTensorType weights) const {
  auto bytes = dyn_cast<AffineConstantExpr>(countBytes(weights));
  return RankedTensorType::get({bytes && weights.hasStaticShape()
                                    ? bytes.getValue()
                                    : ShapedType::kDynamic},
                               IntegerType::get(weights.getContext(), 8));
}

} // namespace postfuse::graph
