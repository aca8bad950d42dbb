// The tensor dialect.

#include "Import/Translations.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace postfuse::importer {

static Value zeroLike(GraphBuilder &builder, Value tensor) {
  return builder.scalar(builder.getZeroAttr(getElementTypeOrSelf(tensor)));
}

/// Puts `step - 1` zeros between the elements along `axis`.
static Value dilate(GraphBuilder &builder, Value input, int64_t axis,
                    int64_t step) {
  if (step == 1)
    return input;
  if (step < 1)
    fail("expected the strides of an insertion to be positive, got ", step);
  Extents &extents = builder.extents;
  Shape shape = extents.of(input);
  Shape split = shape;
  Extent *gap = split.insert(split.begin() + axis + 1, extents.constant(1));
  Value column = builder.reshape(input, split);
  *gap = extents.constant(step);
  Value rows = builder.pad(column, zeroLike(builder, input),
                           Integers(split.size(), 0), split);
  shape[axis] = extents.multiply(shape[axis], *gap);
  Value flat = builder.reshape(rows, shape);
  shape[axis] = extents.subtract(shape[axis], extents.constant(step - 1));
  return builder.slice(flat, Integers(shape.size(), 0),
                       Integers(shape.size(), 1), shape);
}

/// Zeros of `shape`, with `part` at `offsets` and `steps` apart.
static Value spread(GraphBuilder &builder, Value part,
                    ArrayRef<int64_t> offsets, ArrayRef<int64_t> steps,
                    ArrayRef<Extent> shape) {
  for (auto [axis, step] : llvm::enumerate(steps))
    part = dilate(builder, part, axis, step);
  return builder.pad(part, zeroLike(builder, part), offsets, shape);
}

/// `whole`, with `part` in place of the elements at `offsets`, `steps` apart.
static Value insert(GraphBuilder &builder, Value part, Value whole,
                    ArrayRef<int64_t> offsets, ArrayRef<int64_t> steps) {
  if (llvm::is_contained(tensorTypeOf(part).getShape(), 0))
    return whole;
  Shape inner = builder.extents.of(part);
  Shape outer = builder.extents.of(whole);
  Value placed = spread(builder, part, offsets, steps, outer);
  if (placed == part)
    return part;
  // The mask need not vary along an axis that the part fills.
  for (auto [partExtent, wholeExtent] : llvm::zip_equal(inner, outer))
    if (isEqualConstantIntOrValue(partExtent, wholeExtent))
      partExtent = wholeExtent = builder.extents.constant(1);
  Value ones =
      builder.broadcast(builder.scalar(builder.getBoolAttr(true)), inner);
  return builder.select(spread(builder, ones, offsets, steps, outer), placed,
                        whole);
}

Value concatenate(GraphBuilder &builder, ValueRange parts, int64_t axis) {
  Extents &extents = builder.extents;
  Shape shape = extents.of(parts.front());
  Shape starts;
  for (Value part : parts.drop_front()) {
    starts.push_back(shape[axis]);
    shape[axis] = extents.add(shape[axis], extents.of(part, axis));
  }
  Integers offsets(shape.size(), 0);
  Integers steps(shape.size(), 1);
  Value result = spread(builder, parts.front(), offsets, steps, shape);
  for (auto [part, start] : llvm::zip_equal(
           parts.drop_front(),
           requireConstants(starts, "where each joined tensor starts"))) {
    offsets[axis] = start;
    result = insert(builder, part, result, offsets, steps);
  }
  return result;
}

Value surround(GraphBuilder &builder, Value input, Value value,
               ArrayRef<Extent> low, ArrayRef<Extent> high) {
  Shape shape = builder.extents.of(input);
  for (auto [extent, before, after] : llvm::zip_equal(shape, low, high))
    extent = builder.extents.add(extent, builder.extents.add(before, after));
  return builder.pad(input, value,
                     requireConstants(low, "the padding before each axis"),
                     shape);
}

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
  Integers offsets = requireConstants(op.getMixedOffsets(), "the offsets");
  Integers steps = requireConstants(op.getMixedStrides(), "the strides");
  Shape sizes = op.getMixedSizes();
  Value part = builder.slice(readOperand(builder, op.getSource()), offsets,
                             steps, sizes);
  llvm::SmallBitVector dropped = op.getDroppedDims();
  Shape shape;
  for (auto [axis, size] : llvm::enumerate(sizes))
    if (!dropped.test(axis))
      shape.push_back(size);
  return builder.reshape(part, shape);
}

static Value translateInsertSlice(GraphBuilder &builder,
                                  tensor::InsertSliceOp op) {
  Integers offsets = requireConstants(op.getMixedOffsets(), "the offsets");
  Integers steps = requireConstants(op.getMixedStrides(), "the strides");
  Value part =
      builder.reshape(readOperand(builder, op.getSource()), op.getMixedSizes());
  return insert(builder, part, readOperand(builder, op.getDest()), offsets,
                steps);
}

static Value translateExtract(GraphBuilder &builder, tensor::ExtractOp op) {
  std::optional<Integers> position =
      getConstantIntValues(getAsOpFoldResult(op.getIndices()));
  if (!position)
    fail("tensor.extract at an index that varies is a gather");
  Value element =
      builder.slice(readOperand(builder, op.getTensor()), *position,
                    Integers(position->size(), 1),
                    Shape(position->size(), builder.extents.constant(1)));
  return builder.reshape(element, {});
}

static Value translateInsert(GraphBuilder &builder, tensor::InsertOp op) {
  Integers position =
      requireConstants(getAsOpFoldResult(op.getIndices()), "the indices");
  Value element =
      builder.reshape(readOperand(builder, op.getScalar()),
                      Shape(position.size(), builder.extents.constant(1)));
  return insert(builder, element, readOperand(builder, op.getDest()), position,
                Integers(position.size(), 1));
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
  if (DenseIntElementsAttr numbers;
      matchPattern(op.getShape(), m_Constant(&numbers))) {
    for (const APInt &number : numbers)
      shape.push_back(builder.extents.constant(number.getSExtValue()));
    return shape;
  }
  auto list = op.getShape().getDefiningOp<tensor::FromElementsOp>();
  if (!list)
    fail("expected the shape to be a constant or a tensor.from_elements");
  for (Value extent : list.getElements())
    shape.push_back(extent.getType().isIndex()
                        ? extent
                        : builder.createOrFold<arith::IndexCastOp>(
                              builder.getIndexType(), extent));
  return shape;
}

static Value translateFromElements(GraphBuilder &builder,
                                   tensor::FromElementsOp op) {
  if (op.getElements().empty() || !llvm::all_equal(op.getElements()))
    fail("expected tensor.from_elements to repeat one scalar");
  return builder.broadcast(readOperand(builder, op.getElements().front()),
                           builder.extents.of(op));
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
      .Case([&](tensor::InsertSliceOp slice) {
        return translateInsertSlice(builder, slice);
      })
      .Case([&](tensor::ExtractOp element) {
        return translateExtract(builder, element);
      })
      .Case([&](tensor::InsertOp element) {
        return translateInsert(builder, element);
      })
      .Case([&](tensor::ConcatOp concat) {
        return concatenate(builder, readOperands(builder, concat.getInputs()),
                           concat.getDim());
      })
      .Default([&](Operation *) -> Value { failUnknown(op); });
}

} // namespace postfuse::importer
