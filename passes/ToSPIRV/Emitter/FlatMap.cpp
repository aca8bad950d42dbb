#include "ToSPIRV/Emitter/FlatMap.h"

#include "Core/Index/Fields.h"
#include "Core/Support/Error.h"

#include <algorithm>
#include <numeric>

namespace postfuse::shader {

FlatMap::FlatMap(const Space &space, const IndexMap &map)
    : space(&space), base(map.base) {
  for (const Digit &digit : map.digits)
    if (space.kernel.loops[digit.field.axis] != 1 || !digit.table.empty())
      digits.push_back({flatten(digit.field), digit.stride, digit.table});
  for (const Guard &guard : map.guards)
    guards.push_back({flatten(guard.field), guard.begin, guard.end});
  while (mergeTwoDigits()) {
  }
}

FlatMap::FlatField FlatMap::flatten(const Field &field) const {
  for (unsigned number = 0; number < space->dimensions.size(); ++number) {
    const Dimension &dimension = space->dimensions[number];
    auto found = std::ranges::find(dimension.loops, field.axis);
    if (found == dimension.loops.end())
      continue;
    if (dimension.extent == 0)
      return {number, 1};

    const Size &loop = space->kernel.loops[field.axis];
    Size inner = extentOf(space->kernel, {dimension.loops.begin(), found});
    Size span = field.unit * field.extent;
    FlatField flat{number, inner * field.unit, std::nullopt, field.extent};
    bool isOuterLoop = inner * loop == dimension.extent;
    if (isOuterLoop && isOutermost(field, loop))
      flat.extent = std::nullopt;
    else if (!isOuterLoop && !loop.dividedBy(span))
      flat.period = inner * loop;
    return flat;
  }
  fail("an index map uses loop ", field.axis, ", but the kernel has ",
       space->kernel.loops.size());
}

// i % 7 + 7 * (i / 7 % 3)  ->  i % 21
bool FlatMap::mergeTwoDigits() {
  auto isPlain = [](const FlatDigit &digit) {
    return digit.table.empty() && !digit.field.period;
  };
  for (FlatDigit &low : digits) {
    if (!isPlain(low) || !low.field.extent)
      continue;
    Size extent = *low.field.extent;
    auto high = std::ranges::find_if(digits, [&](const FlatDigit &digit) {
      return &digit != &low && isPlain(digit) &&
             digit.field.dimension == low.field.dimension &&
             digit.field.unit == low.field.unit * extent &&
             digit.stride == low.stride * extent;
    });
    if (high == digits.end())
      continue;
    low.field.extent = high->field.extent;
    if (low.field.extent)
      low.field.extent = *low.field.extent * extent;
    digits.erase(high);
    return true;
  }
  return false;
}

Value FlatMap::valueOf(const FlatField &field, const Point &point) const {
  Shader &shader = space->shader;
  // A divisor is 0 only in an empty dimension, where no result is used.
  auto divisor = [&](const Size &size) {
    Value value = shader.index(size);
    return shader.atStart(
        [&] { return select(equal(value, 0), shader.index(1), value); });
  };
  Value value = point[field.dimension].index;
  if (field.period)
    value = value % divisor(*field.period);
  value = value / divisor(field.unit);
  return field.extent ? value % divisor(*field.extent) : value;
}

FlatMap::Place FlatMap::at(const Point &point) const {
  Shader &shader = space->shader;
  Place place{shader.index(base), shader.boolean(true)};
  // Summed dimension by dimension, so that neighbouring points share terms.
  for (unsigned dimension = 0; dimension < point.size(); ++dimension) {
    Value term = shader.index(0);
    for (const FlatDigit &digit : digits) {
      if (digit.field.dimension != dimension)
        continue;
      Value value = valueOf(digit.field, point);
      if (!digit.table.empty()) {
        Value entry = shader.lookUp(digit.table, value);
        if (std::ranges::count(digit.table, Digit::outside))
          place.guarded = place.guarded & !equal(entry, Digit::outside);
        value = resizeSigned(entry, term.kind());
      }
      term = term + value * shader.index(digit.stride);
    }
    place.offset = place.offset + term;
  }
  for (const FlatGuard &guard : guards) {
    Value value = valueOf(guard.field, point);
    if (guard.begin != 0)
      place.guarded = place.guarded & (shader.index(guard.begin) <= value);
    place.guarded = place.guarded & (value < shader.index(guard.end));
  }
  return place;
}

bool FlatMap::uses(unsigned dimension) const {
  auto looks = [&](auto &part) { return part.field.dimension == dimension; };
  return std::ranges::any_of(digits, looks) ||
         std::ranges::any_of(guards, looks);
}

const FlatMap::FlatDigit *FlatMap::leadingDigit(unsigned dimension) const {
  auto found = std::ranges::find_if(digits, [&](const FlatDigit &digit) {
    return digit.field.dimension == dimension && digit.field.unit == 1;
  });
  return found == digits.end() ? nullptr : &*found;
}

std::optional<int64_t> FlatMap::strideAlong(unsigned dimension) const {
  const FlatDigit *digit = leadingDigit(dimension);
  if (!digit)
    return 0;
  if (!digit->table.empty() || !digit->stride.isConstant())
    return std::nullopt;
  return digit->stride.constant();
}

std::vector<Size> FlatMap::boundaries(unsigned dimension) const {
  std::vector<Size> sizes;
  auto add = [&](const std::optional<Size> &size) {
    if (size)
      sizes.push_back(*size);
  };
  auto addField = [&](const FlatField &field, bool mayCount) {
    if (field.dimension != dimension)
      return;
    add(field.period);
    add(mayCount ? field.extent : field.unit);
  };

  const FlatDigit *counter =
      strideAlong(dimension) == 1 ? leadingDigit(dimension) : nullptr;
  if (counter)
    add(base);
  for (const FlatDigit &digit : digits) {
    addField(digit.field, &digit == counter);
    if (!counter || &digit == counter)
      continue;
    int64_t factor = digit.table.empty() ? 1 : 0;
    for (int64_t entry : digit.table)
      if (entry != Digit::outside)
        factor = std::gcd(factor, entry);
    add(digit.stride * factor);
  }
  for (const FlatGuard &guard : guards) {
    bool counts = guard.field.dimension == dimension && guard.field.unit == 1;
    addField(guard.field, counts);
    if (counts) {
      add(guard.begin);
      add(guard.end);
    }
  }
  return sizes;
}

} // namespace postfuse::shader
