#include "Graph/Extents.h"

#include "Graph/Ops.h"
#include "Graph/Tensors.h"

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

/// Upstream's expansion divides with comparisons and selects, which the
/// analysis of shapes could not follow.
static Value expandTerm(OpBuilder &builder, Location location, AffineExpr term,
                        ValueRange extents) {
  if (auto symbol = dyn_cast<AffineSymbolExpr>(term))
    return extents[symbol.getPosition()];
  if (auto number = dyn_cast<AffineConstantExpr>(term))
    return arith::ConstantIndexOp::create(builder, location, number.getValue());
  auto binary = cast<AffineBinaryOpExpr>(term);
  Value left = expandTerm(builder, location, binary.getLHS(), extents);
  Value right = expandTerm(builder, location, binary.getRHS(), extents);
  switch (term.getKind()) {
  case AffineExprKind::Add:
    return builder.createOrFold<arith::AddIOp>(location, left, right);
  case AffineExprKind::Mul:
    return builder.createOrFold<arith::MulIOp>(location, left, right);
  case AffineExprKind::FloorDiv:
    return builder.createOrFold<arith::FloorDivSIOp>(location, left, right);
  case AffineExprKind::CeilDiv:
    return builder.createOrFold<arith::CeilDivSIOp>(location, left, right);
  default:
    return builder.createOrFold<arith::RemUIOp>(location, left, right);
  }
}

Value ExtentFormula::create(OpBuilder &builder, Location location,
                            ValueRange extents) const {
  Value sum;
  for (AffineExpr term : terms) {
    Value value = expandTerm(builder, location, term, extents);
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
  // The result takes over the memory of the whole, and so its very extents.
  if (auto update = dyn_cast<UpdateOp>(*op))
    return Axis{update.getWhole(), axis.index};
  if (ValueRange extents = op.getExtentOperands(); !extents.empty())
    return extents[tensorTypeOf(axis.tensor).getDynamicDimIndex(axis.index)];
  for (const Agreement &agreement : op.getAgreements())
    if (agreement.whole == axis && !agreement.divides)
      return agreement.operand;
  return int64_t{1};
}

} // namespace postfuse::graph
