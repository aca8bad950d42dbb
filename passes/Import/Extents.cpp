#include "Import/Extents.h"

#include "Graph/Ops.h"
#include "Graph/Tensors.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace postfuse::importer {

using graph::tensorTypeOf;

/// A tensor and one of its axes.
using Axis = std::pair<Value, int64_t>;

/// The operand that states a dynamic extent of `tensor`, if there is one.
static Value findStatedExtent(Value tensor, int64_t axis) {
  Operation *op = tensor.getDefiningOp();
  if (!op)
    return {};
  unsigned position = tensorTypeOf(tensor).getDynamicDimIndex(axis);
  return TypeSwitch<Operation *, Value>(op)
      .Case<graph::ReshapeOp, graph::BroadcastOp, graph::PadOp, graph::SliceOp,
            graph::IotaOp>(
          [&](auto resize) { return resize.getExtents()[position]; })
      .Case([&](tensor::EmptyOp empty) { return empty->getOperand(position); })
      .Default(Value());
}

/// The axis of an operand from which `tensor` has a dynamic extent.
static std::optional<Axis> findInheritedAxis(Value tensor, int64_t axis) {
  Operation *op = tensor.getDefiningOp();
  if (auto insert = dyn_cast_if_present<tensor::InsertSliceOp>(op))
    return Axis(insert.getDest(), axis);
  if (auto concat = dyn_cast_if_present<graph::ConcatOp>(op);
      concat && std::cmp_equal(concat.getAxis(), axis))
    return std::nullopt;
  if (!op || !isa_and_present<graph::GraphDialect>(op->getDialect()) ||
      isa<graph::ChainOp, graph::QuantizeWeightsOp>(op))
    return std::nullopt;

  SmallVector<Axis> candidates;
  if (auto transpose = dyn_cast<graph::TransposeOp>(op)) {
    candidates = {{transpose.getInput(), transpose.getPermutation()[axis]}};
  } else if (auto product = dyn_cast<graph::InnerProductOp>(op)) {
    graph::ProductAxes axes = product.getProductAxes();
    char letter = axes.result[axis];
    candidates = {{product.getSource(), axes.source.find(letter)},
                  {product.getWeights(), axes.weights.find(letter)}};
  } else if (auto gather = dyn_cast<graph::GatherOp>(op)) {
    candidates = {{gather.getIndices(), axis}};
    if (std::cmp_not_equal(gather.getAxis(), axis))
      candidates.emplace_back(gather.getData(), axis);
  } else {
    int64_t fromEnd = tensorTypeOf(tensor).getRank() - axis;
    for (Value operand : op->getOperands())
      candidates.emplace_back(operand,
                              tensorTypeOf(operand).getRank() - fromEnd);
  }
  for (auto [operand, position] : candidates)
    if (position >= 0 && tensorTypeOf(operand).isDynamicDim(position))
      return Axis(operand, position);
  return std::nullopt;
}

Extent Extents::measure(Value tensor, int64_t axis) {
  if (Value stated = findStatedExtent(tensor, axis))
    return getAsOpFoldResult(stated);
  // Here the value dominates everything that may ask for it later.
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointAfterValue(tensor);
  return tensor::DimOp::create(builder, tensor, axis).getResult();
}

Extent Extents::of(Value tensor, int64_t axis) {
  if (!tensorTypeOf(tensor).isDynamicDim(axis))
    return constant(tensorTypeOf(tensor).getDimSize(axis));

  SmallVector<Axis> path = {{tensor, axis}};
  while (!known.contains(path.back())) {
    auto [current, position] = path.back();
    std::optional<Axis> inherited = findStatedExtent(current, position)
                                        ? std::nullopt
                                        : findInheritedAxis(current, position);
    if (inherited)
      path.push_back(*inherited);
    else
      known[path.back()] = measure(current, position);
  }
  Extent extent = known[path.back()];
  for (Axis step : path)
    known[step] = extent;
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

template <typename Op> Extent Extents::apply(Extent lhs, Extent rhs) {
  Value left = materialize(lhs);
  Value right = materialize(rhs);
  return getAsOpFoldResult(builder.createOrFold<Op>(left, right));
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
