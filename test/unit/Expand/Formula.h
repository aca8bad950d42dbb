// Runs formulas one element at a time, and supplies elements to run them on.

#ifndef POSTFUSE_TEST_UNIT_EXPAND_FORMULA_H
#define POSTFUSE_TEST_UNIT_EXPAND_FORMULA_H

#include "Core/Scalar/Evaluate.h"
#include "Expand/Conversions.h"

#include <functional>

namespace postfuse::test {

/// The two ways in which a target may compute FMulAdd.
enum class MulAdd { Fused, Unfused };

/// The last instruction's value, given the bits that the loads give.
uint64_t run(const Program &program, std::span<const uint64_t> loads,
             MulAdd mulAdd = MulAdd::Fused);

/// A program with a load for each argument, and one result.
class Formula {
public:
  using Body = std::function<Scalar(const std::vector<Scalar> &)>;
  Formula(const std::vector<ElementType> &argumentTypes, const Body &body);

  /// Takes and gives the bits of carriers.
  uint64_t operator()(std::initializer_list<uint64_t> arguments,
                      MulAdd mulAdd = MulAdd::Fused) const {
    return run(program, arguments, mulAdd);
  }

  /// The instructions that take time: all but loads, constants and bitcasts.
  int steps() const;

  Program program;
};

std::vector<ElementType> allTypes();
std::vector<ElementType> integerTypes();

using Int128 = __int128_t;

/// The carrier of the element of `type` that has the low bits of `bits`.
uint64_t carrierBits(Int128 bits, ElementType type);
/// The value of an integer element.
Int128 integerValue(uint64_t carrier, ElementType type);
/// The value of any element. A `long double` holds each one exactly.
long double exactValue(uint64_t carrier, ElementType type);

/// Carriers of `type`: zeros, ones, extremes, for floats infinities and NaN,
/// and then `randomCount` seeded ones of all sizes.
std::vector<uint64_t> awkwardCarriers(ElementType type, int randomCount);

} // namespace postfuse::test

#endif // POSTFUSE_TEST_UNIT_EXPAND_FORMULA_H
