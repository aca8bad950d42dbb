#include "Import/ShapeTensors.h"

#include "Graph/Functions.h"
#include "Import/IndexArithmetic.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace postfuse::importer {

namespace {

/// Follows one element back through graph ops. Each method may give null.
class ElementTracer {
public:
  explicit ElementTracer(GraphBuilder &builder)
      : builder(builder), extents(builder.extents) {}

  /// `indices` may be those of a larger shape that `tensor` broadcasts to.
  Extent trace(Value tensor, ArrayRef<int64_t> indices);

private:
  /// No shape takes this many elements or steps to compute.
  static constexpr size_t mostSteps = 512;

  Extent traceResult(Operation *op, Integers indices, int64_t position);
  Extent readScalar(Value scalar);
  Extent combine(graph::BinaryOp op, Extent lhs, Extent rhs);

  GraphBuilder &builder;
  Extents &extents;
  DenseMap<std::pair<Value, int64_t>, Extent> traced;
};

} // namespace

static bool mayHoldExtents(RankedTensorType type) {
  Type element = type.getElementType();
  return type.hasStaticShape() && type.getNumElements() > 0 &&
         (element.isIndex() || element.isSignlessInteger(1) ||
          element.isSignlessInteger(32) || element.isSignlessInteger(64));
}

Extent ElementTracer::trace(Value tensor, ArrayRef<int64_t> indices) {
  RankedTensorType type = tensorTypeOf(tensor);
  if (!tensor.getDefiningOp() || !mayHoldExtents(type) ||
      traced.size() >= mostSteps)
    return {};
  Integers own(indices.take_back(type.getRank()));
  for (auto [index, extent] : llvm::zip_equal(own, type.getShape()))
    index = extent == 1 ? 0 : index;
  int64_t position = mlir::linearize(own, computeStrides(type.getShape()));
  if (auto [entry, isNew] = traced.try_emplace({tensor, position}); !isNew)
    return entry->second;
  Extent element = traceResult(tensor.getDefiningOp(), own, position);
  return traced[{tensor, position}] =
             element && extents.algebra.sizeOf(element) ? element : Extent();
}

Extent ElementTracer::readScalar(Value scalar) {
  if (scalar.getType().isInteger(1))
    return selectExtent(builder, scalar, extents.constant(1),
                        extents.constant(0));
  if (!scalar.getType().isIndex())
    scalar = builder.createOrFold<arith::IndexCastOp>(builder.getIndexType(),
                                                      scalar);
  return extents.algebra.simplify(scalar);
}

Extent ElementTracer::combine(graph::BinaryOp op, Extent lhs, Extent rhs) {
  using enum arith::CmpIPredicate;
  auto test = [&](arith::CmpIPredicate predicate) {
    return readScalar(compareExtents(builder, predicate, lhs, rhs));
  };
  bool isLogical = widthOf(op.getLhs()) == 1;
  switch (op.getKind()) {
  case BinaryKind::Add:
    return isLogical ? test(ne) : extents.add(lhs, rhs);
  case BinaryKind::Sub:
    return isLogical ? test(ne) : extents.subtract(lhs, rhs);
  case BinaryKind::Mul:
    return extents.multiply(lhs, rhs);
  case BinaryKind::Div:
    return extents.apply<arith::DivSIOp>(lhs, rhs);
  case BinaryKind::Rem:
    return extents.apply<arith::RemSIOp>(lhs, rhs);
  case BinaryKind::Min:
    return extents.apply<arith::MinSIOp>(lhs, rhs);
  case BinaryKind::Max:
    return extents.maximum(lhs, rhs);
  case BinaryKind::And:
    return isLogical ? extents.multiply(lhs, rhs) : Extent();
  case BinaryKind::Or:
    return isLogical ? extents.maximum(lhs, rhs) : Extent();
  case BinaryKind::Xor:
    return isLogical ? test(ne) : Extent();
  case BinaryKind::Eq:
    return test(eq);
  case BinaryKind::Ne:
    return test(ne);
  case BinaryKind::Lt:
    return test(slt);
  case BinaryKind::Le:
    return test(sle);
  case BinaryKind::Gt:
    return test(sgt);
  case BinaryKind::Ge:
    return test(sge);
  default:
    return {};
  }
}

Extent ElementTracer::traceResult(Operation *op, Integers indices,
                                  int64_t position) {
  if (DenseIntElementsAttr numbers; matchPattern(op, m_Constant(&numbers))) {
    APInt number = *(numbers.begin() + position);
    return extents.constant(number.getBitWidth() == 1 ? number.isOne()
                                                      : number.getSExtValue());
  }
  auto operand = [&](unsigned number) {
    return trace(op->getOperand(number), indices);
  };
  return TypeSwitch<Operation *, Extent>(op)
      .Case([&](tensor::FromElementsOp list) {
        return readScalar(list.getElements()[position]);
      })
      .Case([&](graph::IotaOp iota) {
        return extents.constant(indices[iota.getAxis()]);
      })
      .Case<arith::IndexCastOp, graph::BroadcastOp, graph::CheckOp>(
          [&](auto) { return operand(0); })
      .Case([&](graph::CastOp cast) {
        return widthOf(cast) == 1 ? Extent() : operand(0);
      })
      .Case([&](graph::ReshapeOp reshape) -> Extent {
        RankedTensorType type = tensorTypeOf(reshape.getInput());
        if (!mayHoldExtents(type))
          return {};
        return trace(reshape.getInput(),
                     delinearize(position, computeStrides(type.getShape())));
      })
      .Case([&](graph::SliceOp slice) {
        for (auto [index, offset, step] :
             llvm::zip_equal(indices, slice.getOffsets(), slice.getSteps()))
          index = offset + index * step;
        return operand(0);
      })
      .Case([&](graph::ConcatOp concat) -> Extent {
        int64_t &index = indices[concat.getAxis()];
        for (Value part : concat.getInputs()) {
          int64_t extent = tensorTypeOf(part).getDimSize(concat.getAxis());
          if (ShapedType::isDynamic(extent) || index < extent)
            return trace(part, indices);
          index -= extent;
        }
        return {};
      })
      .Case([&](graph::GatherOp gather) -> Extent {
        Extent picked = operand(1);
        int64_t &index = indices[gather.getAxis()];
        index = picked ? getConstantIntValue(picked).value_or(-1) : -1;
        bool isWithin =
            index >= 0 &&
            index < tensorTypeOf(gather.getData()).getDimSize(gather.getAxis());
        return isWithin ? operand(0) : Extent();
      })
      .Case([&](graph::BinaryOp binary) {
        Extent lhs = operand(0);
        Extent rhs = operand(1);
        return lhs && rhs ? combine(binary, lhs, rhs) : Extent();
      })
      .Case([&](graph::SelectOp) -> Extent {
        Shape in = {operand(0), operand(1), operand(2)};
        if (llvm::is_contained(in, Extent()))
          return {};
        return selectExtent(builder,
                            compareExtents(builder, arith::CmpIPredicate::sgt,
                                           in[0], extents.constant(0)),
                            in[1], in[2]);
      })
      .Default(Extent());
}

Extent findExtentIn(GraphBuilder &builder, Value tensor,
                    ArrayRef<int64_t> indices) {
  for (auto [index, extent] :
       llvm::zip_equal(indices, tensorTypeOf(tensor).getShape()))
    if (index < 0 || index >= extent)
      return {};
  return ElementTracer(builder).trace(tensor, indices);
}

} // namespace postfuse::importer
