#include "Runtime/Cpu/Schedule/Term.h"

#include "Core/Support/Arithmetic.h"
#include "Runtime/Cpu/Schedule/Arithmetic.h"

#include <algorithm>
#include <numeric>

namespace postfuse::cpu {

int64_t Term::Place::fieldAt(int64_t index) const {
  if (restart)
    index %= restart;
  const int64_t quotient = unit == 1 ? index : index / unit;
  return quotient < extent ? quotient : quotient % extent;
}

int64_t Term::Place::offsetAt(int64_t field) const {
  if (field < begin || field >= end)
    return outside;
  const int64_t value = table ? (*table)[field] : field;
  return value == outside ? outside : value * stride;
}

/// How many fields from `field` on are evenly spaced, or all outside.
int64_t Term::Place::evenLength(int64_t field, int64_t limit) const {
  if (field < begin)
    return std::min(begin, extent) - field;
  const int64_t left = (field < end ? std::min(end, extent) : extent) - field;
  if (!table || field >= end)
    return left;
  const int64_t *entries = table->data() + field;
  int64_t length = 1;
  for (; length < std::min(left, limit); ++length) {
    if ((entries[length] == outside) != (entries[0] == outside))
      break;
    if (entries[0] != outside &&
        entries[length] - entries[length - 1] != entries[1] - entries[0])
      break;
  }
  return length;
}

Term::Term(std::vector<Place> all, int64_t extent) {
  if (extent == 0)
    return;
  std::ranges::stable_sort(all, {}, &Place::unit);
  for (Place &place : all) {
    // Neither changes a field, and no product of them overflows afterwards.
    place.unit = std::min(place.unit, extent);
    place.extent = std::min(place.extent, ceilDiv(extent, place.unit));
    place.outermost = place.unit * place.extent >= extent;
    if (place.isPlain() && (place.stride == 0 || place.extent == 1))
      continue;
    const auto continued = std::ranges::find_if(places, [&](Place &inner) {
      return inner.isPlain() && place.isPlain() &&
             inner.unit * inner.extent == place.unit &&
             inner.stride * inner.extent == place.stride;
    });
    if (continued == places.end()) {
      places.push_back(std::move(place));
      continue;
    }
    continued->end = continued->extent *= place.extent;
    continued->outermost = place.outermost;
  }
  if (places.size() == 1 && places[0].isPlain() && places[0].unit == 1 &&
      places[0].outermost) {
    linear = places[0].stride;
    places.clear();
  }
}

Term::Term(const IndexMap &map, unsigned axis, int64_t extent) {
  const auto isOnAxis = [&](const auto &part) {
    return part.field.axis == axis;
  };
  const auto isStride = [&](const Digit &digit) {
    return !isOnAxis(digit) ||
           (digit.table.empty() && digit.field.unit.constant() == 1 &&
            digit.field.extent.constant() >= extent);
  };
  if (std::ranges::none_of(map.guards, isOnAxis) &&
      std::ranges::all_of(map.digits, isStride)) {
    for (const Digit &digit : map.digits)
      if (isOnAxis(digit) && extent > 1)
        linear += digit.stride.constant();
    return;
  }

  std::vector<Place> all;
  for (const auto &[field, stride, table] : map.digits)
    if (field.axis == axis)
      all.push_back({field.unit.constant(), field.extent.constant(),
                     stride.constant(), 0, field.extent.constant(),
                     table.empty()
                         ? nullptr
                         : std::make_shared<std::vector<int64_t>>(table)});
  for (const auto &[field, begin, end] : map.guards)
    if (field.axis == axis)
      all.push_back({field.unit.constant(), field.extent.constant(), 0,
                     begin.constant(), end.constant()});
  *this = Term(std::move(all), extent);
}

std::vector<Term::Place> Term::placesOver(int64_t extent) const {
  if (isLinear())
    return {{1, extent, linear, 0, extent}};
  return places;
}

Term Term::nest(const Term &outer, int64_t outerExtent, const Term &inner,
                int64_t innerExtent) {
  if (outer.isLinear() && inner.isLinear() && outerExtent > 0 &&
      innerExtent > 0) {
    if (innerExtent == 1)
      return Term(outerExtent == 1 ? 0 : outer.linear);
    if (outerExtent == 1 || outer.linear == inner.linear * innerExtent)
      return inner;
  }
  std::vector<Place> all = inner.placesOver(innerExtent);
  for (Place &place : all)
    if (outerExtent > 1 && !place.restart &&
        innerExtent % (place.unit * place.extent) != 0)
      place.restart = innerExtent;
  for (Place &place : outer.placesOver(outerExtent)) {
    place.unit *= innerExtent;
    place.restart *= innerExtent;
    all.push_back(std::move(place));
  }
  return {std::move(all), outerExtent * innerExtent};
}

std::optional<std::pair<Term, Term>> Term::split(int64_t extent,
                                                 int64_t innerExtent) const {
  std::vector<Place> outer, inner;
  for (Place &place : placesOver(extent)) {
    if (place.restart)
      return std::nullopt;
    const int64_t low = innerExtent / place.unit;
    if (place.unit % innerExtent == 0) {
      place.unit /= innerExtent;
      outer.push_back(std::move(place));
    } else if (innerExtent % (place.unit * place.extent) == 0) {
      inner.push_back(std::move(place));
    } else if (place.isPlain() && innerExtent % place.unit == 0 &&
               place.extent % low == 0) {
      const int64_t high = place.extent / low;
      inner.push_back({place.unit, low, place.stride, 0, low});
      outer.push_back({1, high, place.stride * low, 0, high});
    } else {
      return std::nullopt;
    }
  }
  return std::pair(Term(std::move(outer), extent / innerExtent),
                   Term(std::move(inner), innerExtent));
}

std::vector<int64_t> Term::boundaries() const {
  std::vector<int64_t> result;
  for (const Place &place : places)
    result.insert(result.end(), {place.unit, place.unit * place.extent});
  return result;
}

int64_t Term::evaluate(int64_t index) const {
  int64_t offset = 0;
  for (const Place &place : places)
    offset = addOffsets(offset, place.offsetAt(place.fieldAt(index)));
  return offset;
}

Run Term::findRun(int64_t index, int64_t limit) const {
  Run run{0, 0, limit};
  for (const Place &place : places) {
    const int64_t field = place.fieldAt(index);
    const int64_t offset = place.offsetAt(field);
    run.offset = addOffsets(run.offset, offset);
    const int64_t within = place.restart ? index % place.restart : index;
    if (place.restart)
      run.length = std::min(run.length, place.restart - within);
    if (place.unit != 1) {
      run.length = std::min(run.length, place.unit - within % place.unit);
      continue;
    }
    const int64_t length = place.evenLength(field, run.length);
    run.length = std::min(run.length, length);
    if (length > 1 && offset != outside)
      run.stride += place.offsetAt(field + 1) - offset;
  }
  return run;
}

bool Term::isGuarded() const {
  return std::ranges::any_of(places, [](const Place &place) {
    return place.begin > 0 || place.end < place.extent ||
           (place.table && std::ranges::count(*place.table, outside) != 0);
  });
}

int64_t Term::step() const {
  int64_t least = std::abs(linear);
  for (const Place &place : places) {
    int64_t spacing = place.table ? 0 : 1, first = outside;
    for (int64_t field = 0; place.table && field < place.extent; ++field) {
      const int64_t entry = (*place.table)[field];
      if (first == outside)
        first = entry;
      else if (entry != outside)
        spacing = std::gcd(spacing, entry - first);
    }
    const int64_t distance = std::abs(spacing * place.stride);
    if (distance != 0 && (least == 0 || distance < least))
      least = distance;
  }
  return least;
}

int64_t Term::contiguousLength(int64_t extent) const {
  // Enough to get past leading padding and a first block that is cut short.
  constexpr int runsSampled = 3;
  int64_t longest = 1, index = 0;
  for (int sample = 0; sample < runsSampled && index < extent; ++sample) {
    const Run run = runAt(index, extent - index);
    if (run.offset != outside && run.stride == 1)
      longest = std::max(longest, run.length);
    index += run.length;
  }
  return longest;
}

int64_t Term::granule() const {
  int64_t divisor = linear != 0;
  for (const Place &place : places)
    divisor = std::gcd(divisor, std::gcd(place.unit, place.restart));
  return divisor;
}

int64_t Term::period() const {
  int64_t indices = 1;
  for (const Place &place : places) {
    const bool onlyGrows = place.isPlain() && place.outermost;
    const int64_t own = onlyGrows ? place.unit : place.unit * place.extent;
    indices = commonMultiple(indices, place.restart ? place.restart : own);
  }
  return indices;
}

int64_t Term::advance(int64_t indices) const {
  int64_t distance = linear * indices;
  for (const Place &place : places)
    if (place.isPlain() && place.outermost)
      distance += indices / place.unit * place.stride;
  return distance;
}

void Term::tabulate(int64_t first, std::span<int64_t> offsets,
                    int64_t factor) const {
  for (int64_t done = 0; done < std::ssize(offsets);) {
    const Run run = runAt(first + done, std::ssize(offsets) - done);
    for (int64_t i = 0; i < run.length; ++i)
      offsets[done++] = (run.offset + i * run.stride) * factor;
  }
}

} // namespace postfuse::cpu
