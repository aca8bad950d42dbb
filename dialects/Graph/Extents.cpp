#include "Graph/Extents.h"

#include "Graph/Ops.h"
#include "Graph/Tensors.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace postfuse::graph {

int64_t Axis::staticExtent() const {
  return tensorTypeOf(tensor).getDimSize(index);
}

SmallVector<Agreement> findAgreements(ArrayRef<OperandMap> maps) {
  SmallVector<Agreement> agreements;
  for (const OperandMap &map : maps)
    for (auto [index, axis] : llvm::enumerate(map.axes))
      if (axis.kind == AxisMap::Same || axis.kind == AxisMap::Grouped ||
          axis.kind == AxisMap::Shuffled || axis.kind == AxisMap::Unshuffled)
        agreements.push_back({{map.operand, static_cast<unsigned>(index)},
                              {map.whole, axis.source},
                              axis.kind == AxisMap::Grouped});
  return agreements;
}

SmallVector<Agreement> findAgreements(IndexingOpInterface op) {
  return findAgreements(mapsOf(op));
}

Value ExtentFormula::create(OpBuilder &builder, Location location,
                            ValueRange extents) const {
  Value sum;
  for (AffineExpr term : terms) {
    Value value = affine::expandAffineExpr(builder, location, term,
                                           /*dimValues=*/{}, extents);
    sum =
        sum ? builder.createOrFold<arith::AddIOp>(location, sum, value) : value;
  }
  return sum;
}

ValueRange findExtentOperands(Operation *op) {
  size_t count = op->getNumOperands();
  while (count > 0 && op->getOperand(count - 1).getType().isIndex())
    --count;
  return op->getOperands().drop_front(count);
}

std::optional<ExtentFormula> findExtentFormula(Axis axis) {
  return axis.tensor.getDefiningOp<ShapeOpInterface>().getExtentFormula(axis);
}

ExtentSource findExtentSource(Axis axis) {
  auto op = axis.tensor.getDefiningOp<ShapeOpInterface>();
  if (op.getExtentFormula(axis))
    return {};
  if (ValueRange extents = op.getExtentOperands(); !extents.empty())
    return extents[tensorTypeOf(axis.tensor).getDynamicDimIndex(axis.index)];
  for (const Agreement &agreement : op.getAgreements())
    if (agreement.whole == axis && !agreement.divides)
      return agreement.operand;
  return int64_t{1};
}

} // namespace postfuse::graph
