#include "Analysis/Indirection.h"

#include "Core/Index/Canonical.h"
#include "Core/Index/Fields.h"
#include "Core/Index/Range.h"
#include "Core/Scalar/ScalarOps.h"
#include "Core/Support/Error.h"
#include "Expand/Conversions.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

namespace postfuse {

/// The digits of `offset` on indirect loops and its guards, and the rest.
static std::pair<IndexMap, IndexMap> split(const IndexMap &offset,
                                           const LoopNest &nest) {
  IndexMap own = canonical(offset, nest.extents());
  IndexMap indirect = own;
  auto isOwn = [&](const auto &part) {
    return part.field.axis < nest.ownExtents().size();
  };
  indirect.base = 0;
  std::erase_if(indirect.digits, isOwn);
  std::erase_if(indirect.guards, isOwn);
  std::erase_if(own.digits, std::not_fn(isOwn));
  return {std::move(indirect), std::move(own)};
}

/// Whether `term` is one whole index times a stride.
static bool isStrided(const IndexMap &term, const LoopNest &nest) {
  const Field &field = term.digits.front().field;
  return term.digits.size() == 1 && field.unit == 1 &&
         isOutermost(field, nest.extents()[field.axis]);
}

void checkGatherable(const IndexMap &offset, const LoopNest &nest) {
  if (!nest.findIndirectLoop(offset))
    return;
  IndexMap term = split(offset, nest).first;
  auto hasTable = [](const Digit &digit) { return !digit.table.empty(); };
  if (!term.guards.empty() || std::ranges::any_of(term.digits, hasTable))
    fail("a gather needs strides along its axis, not padding or a table");
  auto hasStaticLoop = [&](const Digit &digit) {
    return nest.extents()[digit.field.axis].isConstant();
  };
  if (!term.digits.empty() && !isStrided(term, nest) &&
      !(isConstant(term) && std::ranges::all_of(term.digits, hasStaticLoop)))
    fail("a gather needs static extents to find blocks or groups on its axis");
}

Gathered separateIndices(const IndexMap &offset, const LoopNest &nest,
                         llvm::function_ref<Scalar(unsigned)> indexOf) {
  auto [term, own] = split(offset, nest);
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

} // namespace postfuse
