#ifndef POSTFUSE_COMPILER_REFERENCE_ELEMENT_H
#define POSTFUSE_COMPILER_REFERENCE_ELEMENT_H

#include "Core/Scalar/ElementType.h"

namespace llvm {
class APFloat;
} // namespace llvm

namespace postfuse::reference {

/// Holds every value of every integer type, and sums of a few of them.
using Integer = __int128;

/// One value of any element type.
class Element {
public:
  /// The element that has the low bits of `bits`. Integers wrap like this.
  static Element wrap(ElementType type, Integer bits);
  /// The value of the integer `type` that is nearest to `value`.
  static Element clamp(ElementType type, Integer value);
  /// `value`, converted to `type` as convert() does.
  static Element round(ElementType type, float value);
  /// The same, with no step through f32.
  static Element roundDouble(ElementType type, double value);

  ElementType type() const { return elementType; }
  /// The bits, extended with zeros.
  uint64_t bits() const { return elementBits; }
  /// The value of an integer element.
  Integer integer() const;
  /// The value in f32. Only an f64 or a large integer is rounded.
  float f32() const;
  /// The value in f64. Only a 64-bit integer is rounded.
  double f64() const;
  /// The value of a float element, in its own format.
  llvm::APFloat real() const;

  /// The conversion of `postfuse.reorder`.
  Element convert(ElementType type, bool saturate = false) const;
  /// The conversion of `postfuse.cast`.
  Element cast(ElementType type) const;

private:
  Element(ElementType type, uint64_t bits)
      : elementType(type), elementBits(bits) {}

  ElementType elementType;
  uint64_t elementBits;
};

/// The bits that hold a value of `type`: 1 for Bool.
int valueWidth(ElementType type);

/// NaN if either is; -0 is less than +0.
double minimum(double left, double right);
double maximum(double left, double right);

} // namespace postfuse::reference

#endif // POSTFUSE_COMPILER_REFERENCE_ELEMENT_H
