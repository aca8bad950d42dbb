// The tensor dialect.

#include "Import/AxisOps.h"
#include "Import/IndexArithmetic.h"
#include "Import/Indexing.h"
#include "Import/LoopNest.h"
#include "Import/ShapeTensors.h"
#include "Import/Translations.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace postfuse::importer {

static Value translatePad(GraphBuilder &builder, tensor::PadOp op) {
  Value value = op.getConstantPaddingValue();
  if (!value)
    fail("expected one padding value for all positions");
  Value input = readOperand(builder, op.getSource());
  return surround(builder, input, readOperand(builder, value),
                  op.getMixedLowPad(), op.getMixedHighPad());
}

static Value translateExtractSlice(GraphBuilder &builder,
                                   tensor::ExtractSliceOp op) {
  Shape sizes = op.getMixedSizes();
  Value part = readWindow(builder, readOperand(builder, op.getSource()),
                          {op.getMixedOffsets(), op.getMixedStrides(), sizes});
  llvm::SmallBitVector dropped = op.getDroppedDims();
  Shape shape;
  for (auto [axis, size] : llvm::enumerate(sizes))
    if (!dropped.test(axis))
      shape.push_back(size);
  return builder.reshape(part, shape);
}

static Value translateGather(GraphBuilder &builder, tensor::GatherOp op) {
  Extents &extents = builder.extents;
  Value data = readOperand(builder, op.getSource());
  Value coordinates = readOperand(builder, op.getIndices());
  ArrayRef<int64_t> gathered = op.getGatherDims();

  // The result has the axes of the list of coordinates, and then those of the
  // data that are not gathered.
  Window column = Window::covering(builder, extents.of(coordinates));
  column.sizes.back() = extents.constant(1);
  Shape shape(ArrayRef(column.sizes).drop_back());
  Shape listShape = shape;
  Shape withUnits = shape;
  for (auto [axis, extent] : llvm::enumerate(extents.of(data))) {
    bool isGathered = llvm::is_contained(gathered, axis);
    withUnits.push_back(isGathered ? extents.constant(1) : extent);
    if (!isGathered) {
      shape.push_back(extent);
      listShape.push_back(extents.constant(1));
    }
  }

  Values indices;
  int64_t nextAxis = rankOf(coordinates) - 1;
  for (int64_t axis : llvm::seq(rankOf(data))) {
    const int64_t *found = llvm::find(gathered, axis);
    column.offsets.back() = extents.constant(found - gathered.begin());
    indices.push_back(
        found == gathered.end()
            ? builder.counter(shape, nextAxis++)
            : builder.reshape(readWindow(builder, coordinates, column),
                              listShape));
  }
  Value result = builder.broadcast(
      readAt(builder, data, indices, op.getOperationName()), shape);
  return rankOf(op) == rankOf(result) ? result
                                      : builder.reshape(result, withUnits);
}

static Value translateGenerate(GraphBuilder &builder, tensor::GenerateOp op) {
  RankedTensorType type = tensorTypeOf(op);
  Value output = builder.broadcast(
      builder.zero(op),
      getMixedValues(type.getShape(), op.getDynamicExtents(), builder));
  StructuredOp loops;
  loops.body = &op.getBody().front();
  loops.operands = {output};
  loops.maps = {builder.getMultiDimIdentityMap(type.getRank())};
  for (BlockArgument counter : loops.body->getArguments())
    loops.counters[counter] = counter.getArgNumber();
  return translateStructured(builder, std::move(loops)).front();
}

static Value translateCollapse(GraphBuilder &builder,
                               tensor::CollapseShapeOp op) {
  Value input = readOperand(builder, op.getSrc());
  Shape extents = builder.extents.of(input);
  Shape shape;
  for (const ReassociationIndices &group : op.getReassociationIndices())
    shape.push_back(builder.extents.product(
        ArrayRef(extents).slice(group.front(), group.size())));
  return builder.reshape(input, shape);
}

/// The shape of the result, from its type or else from the `shape` operand.
static Shape shapeOf(GraphBuilder &builder, tensor::ReshapeOp op) {
  RankedTensorType type = tensorTypeOf(op);
  if (type.hasStaticShape())
    return getAsIndexOpFoldResult(op.getContext(), type.getShape());
  Shape shape;

  auto list = op.getShape().getDefiningOp<tensor::FromElementsOp>();
  if (!list) {
    for (int64_t axis : llvm::seq(type.getRank()))
      if (!shape.emplace_back(findExtentIn(builder, op.getShape(), axis)))
        fail("expected the shape to follow from extents and constants");
    return shape;
  }
  for (Value extent : list.getElements()) {
    Value index = extent.getType().isIndex() ? extent : findCastIndex(extent);
    shape.push_back(index ? index
                          : builder.createOrFold<arith::IndexCastOp>(
                                builder.getIndexType(), extent));
  }
  return shape;
}

static Value translateFromElements(GraphBuilder &builder,
                                   tensor::FromElementsOp op) {
  // `shapeOf` needs the list as it is.
  if (llvm::any_of(op->getUsers(), llvm::IsaPred<tensor::ReshapeOp>) &&
      !holdsFloats(op))
    fail("its elements may be the extents of a tensor.reshape");
  Values elements = readOperands(builder, op.getElements());
  Shape shape = builder.extents.of(op);
  if (llvm::all_equal(op.getElements()))
    return builder.broadcast(elements.empty() ? builder.zero(op) : elements[0],
                             shape);
  for (Value &element : elements)
    element = builder.reshape(element, builder.extents.constant(1));
  return builder.reshape(builder.concat(elements, 0), shape);
}

Value translateTensor(GraphBuilder &builder, Operation *op) {
  auto input = [&] { return readOperand(builder, op->getOperand(0)); };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](tensor::CastOp) { return input(); })
      .Case([&](tensor::BitcastOp bitcast) {
        return builder.bitcast(input(),
                               getElementTypeOrSelf(bitcast.getType()));
      })
      .Case([&](tensor::CollapseShapeOp collapse) {
        return translateCollapse(builder, collapse);
      })
      .Case([&](tensor::ExpandShapeOp expand) {
        return builder.reshape(input(), expand.getMixedOutputShape());
      })
      .Case([&](tensor::ReshapeOp reshape) {
        Shape shape = shapeOf(builder, reshape);
        return builder.reshape(input(), shape);
      })
      .Case([&](tensor::SplatOp splat) {
        return builder.broadcast(
            input(), getMixedValues(splat.getType().getShape(),
                                    splat.getDynamicSizes(), builder));
      })
      .Case([&](tensor::FromElementsOp list) {
        return translateFromElements(builder, list);
      })
      .Case([&](tensor::PadOp pad) { return translatePad(builder, pad); })
      .Case([&](tensor::ExtractSliceOp slice) {
        return translateExtractSlice(builder, slice);
      })
      .Case([&](tensor::InsertSliceOp) {
        return translateInsertSlice(builder, op);
      })
      .Case([&](tensor::InsertOp) { return translateInsert(builder, op); })
      .Case([&](tensor::ExtractOp element) {
        Value data = input();
        return readAt(builder, data,
                      readOperands(builder, element.getIndices()),
                      element.getOperationName());
      })
      .Case([&](tensor::GatherOp gather) {
        return translateGather(builder, gather);
      })
      .Case([&](tensor::ScatterOp scatter) {
        return translateScatter(builder, scatter);
      })
      .Case([&](tensor::GenerateOp generate) {
        return translateGenerate(builder, generate);
      })
      .Case([&](tensor::ConcatOp concat) {
        return builder.concat(readOperands(builder, concat.getInputs()),
                              concat.getDim());
      })
      .Default([&](Operation *) -> Value { failUnknown(op); });
}

} // namespace postfuse::importer
