#include "Graph/Appended.h"

#include "mlir/IR/Builders.h"

using namespace mlir;

namespace postfuse::graph {

Appended Appended::of(QuantizeWeightsOp op) {
  return {Layout::parse(*op.getAppended(), op.getInput().getType().getRank()),
          op.getAxes(), op.getRnn() + op.getS8s8() + op.getZeroPoint()};
}

Appended::Places Appended::locate(RankedTensorType weights) const {
  Builder builder(weights.getContext());
  Places places;
  places.weightsEnd = builder.getAffineConstantExpr(1);
  AffineExpr sums = builder.getAffineConstantExpr(compensations);
  for (auto [axis, known] : llvm::enumerate(weights.getShape())) {
    AffineExpr extent = ShapedType::isStatic(known)
                            ? builder.getAffineConstantExpr(known)
                            : builder.getAffineSymbolExpr(axis);
    int64_t block = layout.blockExtent(axis);
    AffineExpr padded = extent.ceilDiv(block) * block;
    places.weightsEnd = places.weightsEnd * padded;
    if (llvm::is_contained(axes, static_cast<int64_t>(axis)))
      continue;
    places.compensationShape.push_back(padded);
    sums = sums * padded;
  }
  places.compensationBegin =
      places.weightsEnd.ceilDiv(compensationBytes) * compensationBytes;
  places.end = places.compensationBegin + sums * compensationBytes;
  return places;
}

RankedTensorType Appended::typeFor(RankedTensorType weights) const {
  auto bytes = dyn_cast<AffineConstantExpr>(locate(weights).end);
  return RankedTensorType::get({bytes && weights.hasStaticShape()
                                    ? bytes.getValue()
                                    : ShapedType::kDynamic},
                               IntegerType::get(weights.getContext(), 8));
}

} // namespace postfuse::graph
