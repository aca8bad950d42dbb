#include "Compiler/Reference/Arrays.h"

#include "Core/Support/Error.h"
#include "Graph/Constraints.h"
#include "Graph/Tensors.h"

#include <cstring>

namespace postfuse::reference {

int64_t elementCount(const Shape &shape) {
  Integer span = 1;
  for (int64_t extent : shape) {
    if (extent < 0)
      fail("expected extents of at least 0, got ", graph::describeShape(shape));
    span *= std::max<int64_t>(extent, 1);
    if (span > graph::maxTensorElements)
      fail("expected at most ", graph::maxTensorElements,
           " elements, got the shape ", graph::describeShape(shape));
  }
  return llvm::product_of(shape);
}

int64_t elementBytes(ElementType type) { return byteSize(type, 1); }

int64_t positionOf(const Index &index, const Shape &shape) {
  int64_t position = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    position = position * shape[axis] + index[axis];
  return position;
}

void forEachIndex(const Shape &shape,
                  llvm::function_ref<void(const Index &)> visit) {
  Index index(shape.size());
  for (int64_t left = elementCount(shape); left > 0; --left) {
    visit(index);
    for (size_t axis = shape.size(); axis-- > 0;) {
      if (++index[axis] < shape[axis])
        break;
      index[axis] = 0;
    }
  }
}

Array zeros(ElementType type, const Shape &shape) {
  return {type, shape,
          std::vector<std::byte>(elementCount(shape) * elementBytes(type))};
}

Array generate(ElementType type, const Shape &shape,
               llvm::function_ref<Element(const Index &)> compute) {
  Array array = zeros(type, shape);
  int64_t position = 0;
  forEachIndex(shape, [&](const Index &index) {
    store(array, position++, compute(index));
  });
  return array;
}

Element load(const Array &array, int64_t position) {
  int64_t bytes = elementBytes(array.type);
  uint64_t bits = 0;
  std::memcpy(&bits, &array.data[position * bytes], bytes);
  return Element::wrap(array.type,
                       array.type == ElementType::Bool ? bits != 0 : bits);
}

void store(Array &array, int64_t position, Element element) {
  int64_t bytes = elementBytes(array.type);
  Integer bits = isFloat(array.type) ? element.bits() : element.integer();
  std::memcpy(&array.data[position * bytes], &bits, bytes);
}

Element at(const Array &array, const Index &index) {
  return load(array, positionOf(index, array.shape));
}

Element alignedAt(const Array &array, const Index &index, const Shape &whole) {
  size_t axis = whole.size() - array.shape.size();
  int64_t position = 0;
  for (int64_t extent : array.shape) {
    int64_t coordinate = extent == 1 ? 0 : index[axis] / (whole[axis] / extent);
    position = position * extent + coordinate;
    ++axis;
  }
  return load(array, position);
}

} // namespace postfuse::reference
