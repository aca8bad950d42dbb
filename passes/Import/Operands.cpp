// How the operands of upstream ops become tensors that graph ops can use.

#include "Import/Translations.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace postfuse::importer {

/// Exporters write a literal as an f64 that is narrowed where it is used.
static FloatAttr findNarrowedLiteral(Value value) {
  auto narrow = value.getDefiningOp<arith::TruncFOp>();
  FloatAttr literal;
  if (!narrow || narrow.getRoundingmode() ||
      !matchPattern(narrow.getIn(), m_Constant(&literal)))
    return {};
  APFloat number = literal.getValue();
  bool losesInformation = false;
  number.convert(cast<FloatType>(value.getType()).getFloatSemantics(),
                 APFloat::rmNearestTiesToEven, &losesInformation);
  return FloatAttr::get(value.getType(), number);
}

Value readConstant(GraphBuilder &builder, Value value) {
  Attribute constant = findNarrowedLiteral(value);
  if (!constant && !matchPattern(value, m_Constant(&constant)))
    return {};
  if (!isa<IntegerAttr, FloatAttr>(constant))
    return {};
  if (value.getType().isIndex())
    constant = builder.getI64IntegerAttr(cast<IntegerAttr>(constant).getInt());
  return builder.scalar(cast<TypedAttr>(constant));
}

/// Whether `op` computes a scalar that graph ops could compute instead.
static bool isLiftable(Operation *op) {
  auto isSupported = [](Type type) {
    return type.isIndex() ||
           (type.isSignlessIntOrFloat() && graph::findElementType(type));
  };
  return isa_and_present<tensor::ExtractOp>(op) ||
         (op &&
          isa_and_present<arith::ArithDialect, math::MathDialect>(
              op->getDialect()) &&
          op->getNumOperands() > 0 &&
          llvm::all_of(op->getOperandTypes(), isSupported));
}

/// Computes `scalar`, whose own operands have been lifted, with graph ops.
/// Returns null if they cannot.
static Value recompute(GraphBuilder &builder, Value scalar) {
  Operation *op = scalar.getDefiningOp();
  try {
    if (isa_and_present<tensor::ExtractOp>(op))
      return translateTensor(builder, op);
    if (!isLiftable(op))
      return {};
    Values operands = llvm::map_to_vector(op->getOperands(), [&](Value value) {
      return builder.liftedScalars.lookup(value);
    });
    unsigned position = cast<OpResult>(scalar).getResultNumber();
    return translateArithmetic(builder, op, operands)[position];
  } catch (const Error &) {
    return {};
  }
}

/// Puts a scalar that is computed elsewhere into a tensor.
static Value wrap(GraphBuilder &builder, Value scalar) {
  if (scalar.getType().isIndex())
    scalar = arith::IndexCastOp::create(builder, builder.getI64Type(), scalar);
  return tensor::FromElementsOp::create(
      builder, RankedTensorType::get({}, scalar.getType()), scalar);
}

/// Lifts `root` and the scalars that it is computed from, each next to its
/// definition, so that one tensor serves all of its uses.
static Value liftScalar(GraphBuilder &builder, Value root) {
  OpBuilder::InsertionGuard guard(builder);
  Values pending = {root};
  while (!pending.empty()) {
    Value scalar = pending.back();
    size_t depth = pending.size();
    if (isLiftable(scalar.getDefiningOp()))
      for (Value operand : scalar.getDefiningOp()->getOperands())
        if (!isa<TensorType>(operand.getType()) &&
            !builder.liftedScalars.contains(operand))
          pending.push_back(operand);
    if (pending.size() > depth)
      continue;

    pending.pop_back();
    if (builder.liftedScalars.contains(scalar))
      continue;
    builder.setInsertionPointAfterValue(scalar);
    Value tensor = readConstant(builder, scalar);
    if (!tensor)
      tensor = recompute(builder, scalar);
    builder.liftedScalars[scalar] = tensor ? tensor : wrap(builder, scalar);
  }
  return builder.liftedScalars.lookup(root);
}

/// A tensor of `index` as one of `i64`.
static Value readIndices(GraphBuilder &builder, Value indices) {
  Type i64 = builder.getI64Type();
  if (DenseIntElementsAttr numbers; matchPattern(indices, m_Constant(&numbers)))
    return builder.make<arith::ConstantOp>(numbers.bitcast(i64));
  Operation *op = indices.getDefiningOp();
  if (isa_and_present<arith::IndexCastOp, arith::IndexCastUIOp>(op)) {
    Value integers = readOperand(builder, op->getOperand(0));
    if (isa<arith::IndexCastUIOp>(op))
      return builder.cast(builder.asUnsigned(integers), i64);
    // The graph's `i1` is unsigned, but this op reads true as -1.
    Value wide = builder.cast(integers, i64);
    return widthOf(integers) == 1 ? builder.eltwise(Algorithm::Negate, wide)
                                  : wide;
  }
  return builder.make<arith::IndexCastOp>(graph::withElementType(indices, i64),
                                          indices);
}

Value readOperand(GraphBuilder &builder, Value operand) {
  if (auto type = dyn_cast<RankedTensorType>(operand.getType());
      type && type.getElementType().isIndex() && !type.getEncoding())
    return readIndices(builder, operand);
  requireSupported(operand.getType());
  if (Value constant = readConstant(builder, operand))
    return constant;
  if (!operand.getParentRegion()->isAncestor(builder.getBlock()->getParent()))
    fail("expected a ", debugString(operand.getType()),
         " to be defined outside the body");
  if (!isa<RankedTensorType>(operand.getType()))
    return liftScalar(builder, operand);
  // Its contents are unspecified, and zeros take no memory.
  if (operand.getDefiningOp<tensor::EmptyOp>()) {
    Value zero = builder.zero(operand);
    return builder.broadcast(zero, builder.extents.of(operand));
  }
  // Recovers the static extents that the type of an earlier result forgot.
  if (operand.getDefiningOp<graph::ReshapeOp>())
    return builder.reshape(operand, builder.extents.of(operand));
  return operand;
}

Value readExtent(GraphBuilder &builder, Extent extent) {
  return readOperand(builder, builder.extents.materialize(extent));
}

Values readOperands(GraphBuilder &builder, ValueRange operands) {
  return llvm::map_to_vector(
      operands, [&](Value operand) { return readOperand(builder, operand); });
}

} // namespace postfuse::importer
