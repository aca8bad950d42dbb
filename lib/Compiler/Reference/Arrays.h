// Reading and making arrays, one element at a time.

#ifndef POSTFUSE_COMPILER_REFERENCE_ARRAYS_H
#define POSTFUSE_COMPILER_REFERENCE_ARRAYS_H

#include "Compiler/Reference/Element.h"
#include "Core/Scalar/Array.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace postfuse::reference {

using Shape = std::vector<int64_t>;
/// One coordinate per axis.
using Index = std::vector<int64_t>;

/// Throws Error for a negative extent, or a count too large for a tensor.
int64_t elementCount(const Shape &shape);
/// The bytes that an element takes in an Array.
int64_t elementBytes(ElementType type);
/// How many elements come before `index` in row-major order.
int64_t positionOf(const Index &index, const Shape &shape);
/// Visits the indices of `shape` in row-major order.
void forEachIndex(const Shape &shape,
                  llvm::function_ref<void(const Index &)> visit);

Array zeros(ElementType type, const Shape &shape);
/// The array that holds `compute(index)` at each index.
Array generate(ElementType type, const Shape &shape,
               llvm::function_ref<Element(const Index &)> compute);

Element load(const Array &array, int64_t position);
void store(Array &array, int64_t position, Element element);
Element at(const Array &array, const Index &index);
/// The element that `array`, broadcast to `whole` or taken as a parameter of a
/// tensor of that shape, has for `index`.
Element alignedAt(const Array &array, const Index &index, const Shape &whole);

} // namespace postfuse::reference

#endif // POSTFUSE_COMPILER_REFERENCE_ARRAYS_H
