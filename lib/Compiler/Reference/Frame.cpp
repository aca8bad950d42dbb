#include "Compiler/Reference/Frame.h"

#include "Core/Support/Error.h"
#include "Graph/Constraints.h"
#include "Graph/Tensors.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;

namespace postfuse::reference {

void Frame::define(Value tensor, Array array) {
  ElementType type = graph::elementTypeOf(tensor);
  if (array.type != type)
    fail("expected elements of type ", nameOf(type), ", got ",
         nameOf(array.type));
  ArrayRef<int64_t> declared = graph::tensorTypeOf(tensor).getShape();
  if (failed(verifyCompatibleShape(declared, array.shape)))
    fail("expected the shape ", graph::describeShape(declared), ", got ",
         graph::describeShape(array.shape));
  int64_t bytes = elementCount(array.shape) * elementBytes(type);
  if (std::ssize(array.data) != bytes)
    fail("expected ", bytes, " bytes, got ", array.data.size());
  // A loop may read it any number of times, so it is then never released.
  auto isInLaterLoop = [&](Operation *user) {
    auto loop = user->getParentOfType<LoopLikeOpInterface>();
    return loop && loop.isDefinedOutsideOfLoop(tensor);
  };
  if (!tensor.use_empty())
    tensors[tensor] = {std::move(array),
                       llvm::any_of(tensor.getUsers(), isInLaterLoop)
                           ? UINT_MAX
                           : tensor.getNumUses()};
}

void Frame::define(Value scalar, Attribute value) { scalars[scalar] = value; }

Array Frame::exchange(Value tensor, Array array) {
  return std::exchange(tensors.find(tensor)->second.array, std::move(array));
}

void Frame::release(Value value) {
  auto found = tensors.find(value);
  if (found != tensors.end() && --found->second.usesLeft == 0)
    tensors.erase(found);
}

const Array &Frame::operator[](Value tensor) const {
  return tensors.at(tensor).array;
}

Attribute Frame::scalar(Value value) const { return scalars.lookup(value); }

int64_t Frame::index(Value value) const {
  return cast<IntegerAttr>(scalar(value)).getInt();
}

Shape Frame::shapeOf(Value result, ValueRange extents) const {
  Shape shape = graph::tensorTypeOf(result).getShape();
  size_t next = 0;
  for (int64_t &extent : shape)
    if (ShapedType::isDynamic(extent))
      extent = index(extents[next++]);
  return shape;
}

bool Frame::repeats(Value tensor, size_t axis) {
  return graph::tensorTypeOf(tensor).getDimSize(axis) == 1;
}

Shape Frame::broadcastShape(ValueRange operands) const {
  size_t rank = 0;
  for (Value operand : operands)
    rank = std::max(rank, (*this)[operand].shape.size());
  Shape whole(rank, 1);
  for (Value operand : operands) {
    const Shape &shape = (*this)[operand].shape;
    for (size_t axis = 0; axis < shape.size(); ++axis)
      if (!repeats(operand, axis))
        whole[rank - shape.size() + axis] = shape[axis];
  }
  for (Value operand : operands)
    broadcastTo(operand, whole);
  return whole;
}

const Array *Frame::withShape(Value tensor, const Shape &shape) const {
  if (!tensor)
    return nullptr;
  const Array &array = (*this)[tensor];
  if (array.shape != shape)
    fail("expected an operand of the shape ", graph::describeShape(shape),
         ", got ", graph::describeShape(array.shape));
  return &array;
}

const Array *Frame::broadcastTo(Value tensor, const Shape &whole) const {
  if (!tensor)
    return nullptr;
  const Array &array = (*this)[tensor];
  size_t missing = whole.size() - array.shape.size();
  for (size_t axis = 0; axis < array.shape.size(); ++axis)
    if (!repeats(tensor, axis) && array.shape[axis] != whole[missing + axis])
      fail("expected an operand that broadcasts to ",
           graph::describeShape(whole), ", got ",
           graph::describeShape(array.shape),
           " (only a static extent of 1 repeats)");
  return &array;
}

const Array *Frame::parameterOf(Value parameter, const Shape &whole) const {
  if (!parameter)
    return nullptr;
  const Array &array = (*this)[parameter];
  size_t missing = whole.size() - array.shape.size();
  for (size_t axis = 0; axis < array.shape.size(); ++axis) {
    int64_t extent = array.shape[axis];
    int64_t full = whole[missing + axis];
    if (extent != full && (extent == 0 || full % extent != 0))
      fail("expected the extents of a parameter to divide ",
           graph::describeShape(whole), ", got ",
           graph::describeShape(array.shape));
  }
  return &array;
}

} // namespace postfuse::reference
