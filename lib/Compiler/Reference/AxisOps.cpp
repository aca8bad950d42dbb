#include "Compiler/Reference/Semantics.h"
#include "Core/Support/Error.h"
#include "Graph/Tensors.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace postfuse::reference {

using namespace graph;

/// Calls `visit` with the first index of each line of `shape` along `axis`.
static void forEachLine(Shape shape, size_t axis,
                        llvm::function_ref<void(Index)> visit) {
  shape[axis] = 1;
  forEachIndex(shape, visit);
}

Array evaluate(ScanOp op, const Frame &frame) {
  const Array &input = frame[op.getInput()];
  size_t axis = op.getAxis();
  int64_t length = input.shape[axis];
  Array result = zeros(input.type, input.shape);
  forEachLine(input.shape, axis, [&](Index index) {
    Accumulator total(op.getKind(), input.type);
    for (int64_t step = 0; step < length; ++step) {
      index[axis] = op.getReverse() ? length - 1 - step : step;
      total.add(at(input, index));
      store(result, positionOf(index, input.shape), total.result());
    }
  });
  return result;
}

static Element combinePair(ReduceKind kind, Element left, Element right) {
  // A sum that started from +0 would lose the sign of -0.
  if (kind == ReduceKind::Sum && isFloat(left.type()))
    return Element::round(left.type(), left.f32() + right.f32());
  Accumulator total(kind, left.type());
  total.add(left);
  total.add(right);
  return total.result();
}

static Array convertAll(const Array &array, ElementType type) {
  return generate(type, array.shape, [&](const Index &index) {
    return type == array.type ? at(array, index)
                              : at(array, index).convert(type);
  });
}

Array evaluate(ScatterOp op, const Frame &frame) {
  const Array &data = frame[op.getData()];
  size_t axis = op.getAxis();
  Shape shape = data.shape;
  shape[axis] = frame[op.getIndices()].shape[axis];
  const Array &updates = *frame.withShape(op.getUpdates(), shape);
  const Array &indices = *frame.broadcastTo(op.getIndices(), shape);

  std::optional<ReduceKind> kind = op.getKind();
  ElementType type = kind && isFloat(data.type) ? ElementType::F32 : data.type;
  Array result = convertAll(data, type);
  forEachIndex(shape, [&](Index index) {
    Element update = at(updates, index);
    Integer place = alignedAt(indices, index, shape).integer();
    if (place < 0 || place >= data.shape[axis]) {
      if (op.getDrop())
        return;
      fail("expected an index within axis ", axis, ", got ",
           static_cast<int64_t>(place));
    }
    index[axis] = static_cast<int64_t>(place);
    if (kind)
      update = combinePair(*kind, at(result, index), update.convert(type));
    store(result, positionOf(index, data.shape), update);
  });
  return convertAll(result, data.type);
}

static bool sortsBefore(Element left, Element right) {
  if (!isFloat(left.type()))
    return left.integer() < right.integer();
  return std::isnan(right.f32()) ? !std::isnan(left.f32())
                                 : left.f32() < right.f32();
}

Array evaluate(ArgsortOp op, const Frame &frame) {
  const Array &input = frame[op.getInput()];
  size_t axis = op.getAxis();
  Shape shape = input.shape;
  if (!op.getExtents().empty())
    shape = frame.shapeOf(op, op.getExtents());
  else if (!op.getType().isDynamicDim(axis))
    shape[axis] = op.getType().getDimSize(axis);
  int64_t length = input.shape[axis];
  if (shape[axis] > length)
    fail("expected at most ", length, " indices, got ", shape[axis]);
  Shape whole = shape;
  whole[axis] = length;
  frame.withShape(op.getInput(), whole);

  Array result = zeros(ElementType::S64, shape);
  forEachLine(shape, axis, [&](Index index) {
    std::vector<Element> line;
    for (index[axis] = 0; index[axis] < length; ++index[axis])
      line.push_back(at(input, index));
    std::vector<int64_t> order(length);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](int64_t left, int64_t right) {
      return op.getDescending() ? sortsBefore(line[right], line[left])
                                : sortsBefore(line[left], line[right]);
    });
    for (index[axis] = 0; index[axis] < shape[axis]; ++index[axis])
      store(result, positionOf(index, shape),
            Element::wrap(ElementType::S64, order[index[axis]]));
  });
  return result;
}

} // namespace postfuse::reference
