#include "Lower/Gather.h"

#include "Analysis/Indirection.h"
#include "Core/Index/Fields.h"
#include "Core/Index/Range.h"
#include "Core/Scalar/ScalarOps.h"
#include "Expand/Conversions.h"

#include <numeric>
#include <utility>

namespace postfuse::lower {

Gathered separateIndices(const IndexMap &offset, const LoopNest &nest,
                         llvm::function_ref<Scalar(unsigned)> indexOf) {
  auto [term, own] = splitIndirect(offset, nest);
  const Shape &extents = nest.extents();
  if (const Digit &digit = term.digits.front(); isStrided(term, nest))
    return {own,
            {digit.stride, extents[digit.field.axis]},
            indexOf(digit.field.axis)};

  // The program adds up the digits, in units of their common stride.
  int64_t unit = 0;
  int64_t greatest = 0;
  for (const Digit &digit : term.digits) {
    unit = std::gcd(unit, digit.stride.constant());
    greatest = std::max(greatest, extents[digit.field.axis].constant());
  }
  Range range = *rangeOf(term, extents);
  int64_t count = (range.greatest - range.least).constant() / unit + 1;
  ScalarType type = std::in_range<int32_t>(std::max(count, greatest))
                        ? ScalarType::I32
                        : ScalarType::I64;

  std::optional<Scalar> sum;
  for (const auto &[field, stride, table] : term.digits) {
    const Size &loop = extents[field.axis];
    Scalar index = indexOf(field.axis);
    if (type == ScalarType::I64)
      index = resize(index, type);
    Scalar value = resize(clamp(index, 0, loop.constant() - 1), type) /
                   field.unit.constant();
    if (int64_t extent = field.extent.constant(); !isOutermost(field, loop))
      value = value - value / extent * extent;
    value = value * (stride.constant() / unit);
    sum = sum ? *sum + value : value;
  }
  return {
      own + range.least, {unit, count}, *sum - range.least.constant() / unit};
}

Scalar toIndex(Scalar carrier, ElementType type) {
  if (!fillsCarrierUnsigned(type))
    return normalize(carrier, type);
  Scalar wide = widen(carrier, type);
  return type == ElementType::U64
             ? select(wide < 0, greatestOf(ElementType::S64), wide)
             : wide;
}

} // namespace postfuse::lower
