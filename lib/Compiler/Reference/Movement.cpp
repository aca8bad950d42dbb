#include "Compiler/Reference/Semantics.h"
#include "Core/Support/Error.h"
#include "Graph/Constraints.h"
#include "Graph/Tensors.h"

namespace postfuse::reference {

using namespace graph;

Array evaluate(ShuffleOp op, const Frame &frame) {
  const Array &input = frame[op.getInput()];
  size_t axis = op.getAxis();
  int64_t extent = input.shape[axis];
  int64_t groups = op.getGroups();
  if (extent % groups != 0)
    fail("expected groups to divide the extent of axis ", axis, " (", extent,
         "), got ", groups);
  int64_t rows = op.getInverse() ? extent / groups : groups;
  return generate(input.type, input.shape, [&](Index index) {
    index[axis] = index[axis] % rows * (extent / rows) + index[axis] / rows;
    return at(input, index);
  });
}

Array evaluate(TransposeOp op, const Frame &frame) {
  const Array &input = frame[op.getInput()];
  llvm::ArrayRef<int64_t> permutation = op.getPermutation();
  Shape shape;
  for (int64_t axis : permutation)
    shape.push_back(input.shape[axis]);
  Index source(shape.size());
  return generate(input.type, shape, [&](const Index &index) {
    for (size_t axis = 0; axis < shape.size(); ++axis)
      source[permutation[axis]] = index[axis];
    return at(input, source);
  });
}

Array evaluate(ReshapeOp op, const Frame &frame) {
  const Array &input = frame[op.getInput()];
  Shape shape = frame.shapeOf(op, op.getExtents());
  if (elementCount(shape) != elementCount(input.shape))
    fail("expected a shape of ", elementCount(input.shape), " elements, got ",
         describeShape(shape));
  return {input.type, shape, input.data};
}

Array evaluate(BroadcastOp op, const Frame &frame) {
  Shape shape = frame.shapeOf(op, op.getExtents());
  const Array &input = *frame.broadcastTo(op.getInput(), shape);
  return generate(input.type, shape, [&](const Index &index) {
    return alignedAt(input, index, shape);
  });
}

Array evaluate(PadOp op, const Frame &frame) {
  const Array &input = frame[op.getInput()];
  Shape shape = frame.shapeOf(op, op.getExtents());
  llvm::ArrayRef<int64_t> low = op.getLow();
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] < low[axis] + input.shape[axis])
      fail("expected an extent of at least ", low[axis] + input.shape[axis],
           " on axis ", axis, " of the result, got ", shape[axis]);

  Element value = load(frame[op.getValue()], 0);
  return generate(input.type, shape, [&](Index index) {
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      index[axis] -= low[axis];
      if (index[axis] < 0 || index[axis] >= input.shape[axis])
        return value;
    }
    return at(input, index);
  });
}

Array evaluate(SliceOp op, const Frame &frame) {
  const Array &input = frame[op.getInput()];
  Shape shape = frame.shapeOf(op, op.getExtents());
  llvm::ArrayRef<int64_t> offsets = op.getOffsets();
  llvm::ArrayRef<int64_t> steps = op.getSteps();
  return generate(input.type, shape, [&](Index index) {
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      index[axis] = offsets[axis] + index[axis] * steps[axis];
      if (index[axis] < 0 || index[axis] >= input.shape[axis])
        fail("expected the slice to stay within axis ", axis, " of ",
             describeShape(input.shape), ", got the coordinate ", index[axis]);
    }
    return at(input, index);
  });
}

/// The offset of `op`, once its part is known to fit there.
static int64_t offsetOf(OffsetOpInterface op, const Shape &part,
                        const Frame &frame) {
  size_t axis = op.getAxis();
  Shape whole = part;
  whole[axis] = frame[op.getWhole()].shape[axis];
  frame.withShape(op.getWhole(), whole);
  int64_t offset = frame.index(op.getOffset());
  if (offset < 0 || offset > whole[axis] - part[axis])
    fail("expected an offset from 0 to ", whole[axis] - part[axis], " on axis ",
         axis, ", got ", offset);
  return offset;
}

Array evaluate(DynamicSliceOp op, const Frame &frame) {
  const Array &whole = frame[op.getWhole()];
  Shape shape = frame.shapeOf(op, op.getExtents());
  int64_t offset = offsetOf(op, shape, frame);
  return generate(whole.type, shape, [&](Index index) {
    index[op.getAxis()] += offset;
    return at(whole, index);
  });
}

Array evaluate(UpdateOp op, const Frame &frame) {
  const Array &part = frame[op.getPart()];
  int64_t offset = offsetOf(op, part.shape, frame);
  Array result = frame[op.getWhole()];
  forEachIndex(part.shape, [&](Index index) {
    Element element = at(part, index);
    index[op.getAxis()] += offset;
    store(result, positionOf(index, result.shape), element);
  });
  return result;
}

Array evaluate(ConcatOp op, const Frame &frame) {
  size_t axis = op.getAxis();
  Shape shape = frame[op.getInputs().front()].shape;
  shape[axis] = 0;
  for (mlir::Value input : op.getInputs()) {
    Shape expected = shape;
    expected[axis] = frame[input].shape[axis];
    frame.withShape(input, expected);
    shape[axis] += expected[axis];
  }

  Array result = zeros(elementTypeOf(op), shape);
  int64_t start = 0;
  for (mlir::Value tensor : op.getInputs()) {
    const Array &input = frame[tensor];
    forEachIndex(input.shape, [&](Index index) {
      Element element = at(input, index);
      index[axis] += start;
      store(result, positionOf(index, shape), element);
    });
    start += input.shape[axis];
  }
  return result;
}

Array evaluate(GatherOp op, const Frame &frame) {
  const Array &data = frame[op.getData()];
  size_t along = op.getAxis();
  Shape shape = frame[op.getIndices()].shape;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (axis != along && !Frame::repeats(op.getData(), axis))
      shape[axis] = data.shape[axis];
  const Array &indices = *frame.broadcastTo(op.getIndices(), shape);
  if (data.shape[along] == 0)
    return zeros(data.type, shape);

  Shape table = shape;
  table[along] = data.shape[along];
  return generate(data.type, shape, [&](Index index) {
    Integer picked = alignedAt(indices, index, shape).integer();
    index[along] = std::clamp<Integer>(picked, 0, table[along] - 1);
    return alignedAt(data, index, table);
  });
}

Array evaluate(IotaOp op, const Frame &frame) {
  ElementType type = elementTypeOf(op);
  size_t axis = op.getAxis();
  return generate(
      type, frame.shapeOf(op, op.getExtents()),
      [&](const Index &index) { return Element::wrap(type, index[axis]); });
}

} // namespace postfuse::reference
