// The elements of an Array as numbers and as text.

#ifndef POSTFUSE_SUPPORT_ELEMENTS_H
#define POSTFUSE_SUPPORT_ELEMENTS_H

#include "Core/Scalar/Array.h"

#include <random>
#include <span>
#include <string>

namespace postfuse::tools {

/// The bytes that an Array has for each element.
constexpr size_t itemBytes(ElementType type) { return byteSize(type, 1); }

inline size_t elementCount(const Array &array) {
  return array.data.size() / itemBytes(array.type);
}

/// An array of zeros. Throws Error if it would take more than 2^63 bytes.
Array makeArray(ElementType type, std::span<const int64_t> shape);

/// The item at `index`, extended with zeros.
uint64_t bitsAt(const Array &array, size_t index);
/// Exact, but for integers beyond 2^53.
double valueAt(const Array &array, size_t index);
/// A float has the shortest form that reads back as the same f32 or f64.
std::string formatElement(const Array &array, size_t index);

/// The distance from 1 to the next value of a float type.
double epsilonOf(ElementType type);

/// The item of an Array for the low four bits of `bits`.
std::byte widenNibble(std::byte bits, ElementType type);

/// Floats lie between -1 and 1. Integers of 8 bits or fewer take any value, and
/// wider ones 11 bits, so that a random bias does not saturate every output.
/// The values are the same on every platform.
Array makeRandomArray(ElementType type, std::span<const int64_t> shape,
                      std::mt19937_64 &generator);
/// Leaves 0 or 1 of each integer of 32 or 64 bits, which suits nearly any
/// index.
void shrinkIndices(Array &array);

} // namespace postfuse::tools

#endif // POSTFUSE_SUPPORT_ELEMENTS_H
