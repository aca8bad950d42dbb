#include "Import/Extents.h"

#include "Graph/Extents.h"
#include "Graph/Ops.h"
#include "Graph/Tensors.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace postfuse::importer {

using graph::tensorTypeOf;

/// Where a dynamic extent comes from, if the op that makes its tensor says so.
static graph::ExtentSource findSource(graph::Axis axis) {
  Operation *op = axis.tensor.getDefiningOp();
  if (auto empty = dyn_cast_if_present<tensor::EmptyOp>(op))
    return empty.getDynamicSize(axis.index);
  if (auto insert = dyn_cast_if_present<tensor::InsertSliceOp>(op))
    return graph::Axis{insert.getDest(), axis.index};
  if (!op || !isa_and_present<graph::GraphDialect>(op->getDialect()) ||
      isa<graph::ChainOp>(op))
    return {};
  return graph::findExtentSource(axis);
}

Extent Extents::measure(Value tensor, int64_t axis) {
  // Here the value dominates everything that may ask for it later.
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointAfterValue(tensor);
  return tensor::DimOp::create(builder, tensor, axis).getResult();
}

Extent Extents::of(Value tensor, int64_t axis) {
  SmallVector<graph::Axis> path = {{tensor, static_cast<unsigned>(axis)}};
  Extent extent;
  while (!extent) {
    graph::Axis current = path.back();
    if (ShapedType::isStatic(current.staticExtent()))
      extent = constant(current.staticExtent());
    else if (Extent found = known.lookup({current.tensor, current.index}))
      extent = found;
    else if (graph::ExtentSource source = findSource(current);
             auto *inherited = std::get_if<graph::Axis>(&source))
      path.push_back(*inherited);
    else if (auto *stated = std::get_if<Value>(&source))
      extent = getAsOpFoldResult(*stated);
    else if (auto *number = std::get_if<int64_t>(&source))
      extent = constant(*number);
    else
      extent = measure(current.tensor, current.index);
  }
  for (graph::Axis step : path)
    if (ShapedType::isDynamic(step.staticExtent()))
      record(step.tensor, step.index, extent);
  return extent;
}

Shape Extents::of(Value tensor) {
  Shape shape;
  for (int64_t axis : llvm::seq(tensorTypeOf(tensor).getRank()))
    shape.push_back(of(tensor, axis));
  return shape;
}

std::optional<Extent> Extents::ofDim(Operation *op) {
  auto dim = dyn_cast_if_present<tensor::DimOp>(op);
  if (!dim)
    return std::nullopt;
  auto type = dyn_cast<RankedTensorType>(dim.getSource().getType());
  std::optional<int64_t> axis = dim.getConstantIndex();
  if (!type || !axis || *axis < 0 || *axis >= type.getRank())
    return std::nullopt;
  return of(dim.getSource(), *axis);
}

Value Extents::materialize(Extent extent) {
  if (auto value = dyn_cast<Value>(extent))
    return value;
  return arith::ConstantIndexOp::create(builder, *getConstantIntValue(extent));
}

Extent Extents::add(Extent lhs, Extent rhs) {
  return apply<arith::AddIOp>(lhs, rhs);
}

Extent Extents::subtract(Extent lhs, Extent rhs) {
  return apply<arith::SubIOp>(lhs, rhs);
}

Extent Extents::multiply(Extent lhs, Extent rhs) {
  return apply<arith::MulIOp>(lhs, rhs);
}

Extent Extents::floorDivide(Extent lhs, Extent rhs) {
  return apply<arith::FloorDivSIOp>(lhs, rhs);
}

Extent Extents::maximum(Extent lhs, Extent rhs) {
  return apply<arith::MaxSIOp>(lhs, rhs);
}

Extent Extents::product(ArrayRef<Extent> factors) {
  Extent result = constant(1);
  for (Extent factor : factors)
    result = multiply(result, factor);
  return result;
}

Extent Extents::evaluate(AffineExpr expression, ValueRange dimensions,
                         ValueRange symbols) {
  if (auto number = dyn_cast<AffineConstantExpr>(expression))
    return constant(number.getValue());
  if (auto dimension = dyn_cast<AffineDimExpr>(expression))
    return dimensions[dimension.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expression))
    return symbols[symbol.getPosition()];

  auto binary = cast<AffineBinaryOpExpr>(expression);
  Extent lhs = evaluate(binary.getLHS(), dimensions, symbols);
  Extent rhs = evaluate(binary.getRHS(), dimensions, symbols);
  switch (binary.getKind()) {
  case AffineExprKind::Add:
    return add(lhs, rhs);
  case AffineExprKind::Mul:
    return multiply(lhs, rhs);
  case AffineExprKind::FloorDiv:
    return floorDivide(lhs, rhs);
  case AffineExprKind::CeilDiv:
    return apply<arith::CeilDivSIOp>(lhs, rhs);
  default:
    return subtract(lhs, multiply(floorDivide(lhs, rhs), rhs));
  }
}

} // namespace postfuse::importer
