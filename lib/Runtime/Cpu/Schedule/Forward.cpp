#include "Runtime/Cpu/Schedule/Forward.h"

#include "Core/Index/Fields.h"
#include "Core/Plan/Accesses.h"
#include "Core/Scalar/ScalarOps.h"
#include "Runtime/Cpu/Schedule/MapBuilder.h"
#include "Runtime/Cpu/Schedule/Unroll.h"

#include <algorithm>
#include <set>

namespace postfuse::cpu {
namespace {

/// Each part has code of its own. A window of 5x5 makes this many.
constexpr size_t mostParts = 25;
/// Enough to choose between an element and the padding.
constexpr size_t longestCopy = 6;

/// Whether `map` has at most a stride for each whole loop, and guards on those.
bool isPlain(const IndexMap &map, const Shape &loops) {
  const auto isWhole = [&](const Field &field) {
    return field.unit == 1 && isOutermost(field, loops[field.axis]);
  };
  std::set<unsigned> axes;
  return std::ranges::all_of(map.guards, isWhole, &Guard::field) &&
         std::ranges::all_of(map.digits, [&](const Digit &digit) {
           return isWhole(digit.field) && digit.table.empty() &&
                  digit.stride.constant() > 0 &&
                  axes.insert(digit.field.axis).second;
         });
}

int64_t strideOf(const IndexMap &map, unsigned axis) {
  for (const Digit &digit : map.digits)
    if (digit.field.axis == axis)
      return digit.stride.constant();
  return 0;
}

/// An index of the copy, from the loops of the reduction.
struct Coordinate {
  struct Step {
    unsigned axis;
    int64_t size;
  };

  int64_t first = 0;
  std::optional<Step> window, tap;
};

/// What a load of `type` gives after `value` has been stored there.
Scalar asLoaded(Scalar value, ElementType type, const Kernel &copy) {
  // Padding chooses among loads and constants, which are mostly in range.
  if (const auto choice = match<3>(value, Primitive::Select))
    return select((*choice)[0], asLoaded((*choice)[1], type, copy),
                  asLoaded((*choice)[2], type, copy));
  const int spareBits = 32 - bitWidth(type);
  const auto hasType = [&](const Access &load) { return load.type == type; };
  if (spareBits <= 0 ||
      ((*value.builder)[value.id].primitive == Primitive::Load &&
       std::ranges::all_of(copy.loads, hasType)))
    return value;
  return isSignedInteger(type) ? (value << spareBits) >> spareBits
                               : value & ((1 << bitWidth(type)) - 1);
}

class Forwarder {
public:
  Forwarder(const Kernel &copy, const Kernel &reduce)
      : copy(copy), reduce(reduce),
        keptAxes(reduce.loops.size() - reduce.reducedAxes) {}

  bool analyze();
  /// The indices at which each kept loop is cut, with its two ends.
  std::vector<std::set<int64_t>> findCuts() const;
  /// The reduction over `extents` indices from `begins` on.
  Kernel partOf(std::span<const int64_t> begins,
                std::span<const int64_t> extents) const;

private:
  bool takesTapsInOrder() const;
  bool findCoordinates(const IndexMap &stored, const IndexMap &loaded);
  /// The taps of window `index` at which `guard` holds.
  std::pair<int64_t, int64_t> findTaps(const Guard &guard, int64_t index) const;
  std::optional<Access> forward(Access access, const Shape &loops,
                                std::span<const int64_t> begins) const;

  const Kernel &copy, &reduce;
  unsigned keptAxes;
  /// The load of the reduction that reads the copy.
  size_t load = 0;
  /// By loop of the copy.
  std::vector<Coordinate> coordinates;
};

/// Whether the schedule of `reduce` has its reduced loops as they are,
/// whichever load leads.
bool Forwarder::takesTapsInOrder() const {
  return std::ranges::all_of(reduce.loads, [&](const Access &access) {
    std::vector<int64_t> strides;
    for (unsigned axis = keptAxes; axis < reduce.loops.size(); ++axis)
      if (reduce.loops[axis] != 1)
        strides.push_back(strideOf(access.map, axis));
    const size_t unused = std::ranges::count(strides, 0);
    return std::ranges::is_sorted(strides, std::greater()) &&
           (unused == 0 || unused == strides.size());
  });
}

bool Forwarder::findCoordinates(const IndexMap &stored,
                                const IndexMap &loaded) {
  std::vector<Digit> places = stored.digits, left = loaded.digits;
  std::ranges::sort(places, std::greater(),
                    [](const Digit &digit) { return digit.stride.constant(); });
  coordinates.resize(copy.loops.size());
  int64_t offset = (loaded.base - stored.base).constant();
  for (const Digit &place : places) {
    const int64_t stride = place.stride.constant();
    Coordinate &coordinate = coordinates[place.field.axis];
    int64_t last = coordinate.first = offset / stride;
    offset %= stride;
    for (; !left.empty(); left.pop_back()) {
      std::iter_swap(left.end() - 1,
                     std::ranges::max_element(left, {}, [](const Digit &digit) {
                       return digit.stride.constant();
                     }));
      const unsigned axis = left.back().field.axis;
      const int64_t distance = left.back().stride.constant();
      auto &step = axis < keptAxes ? coordinate.window : coordinate.tap;
      if (distance < stride)
        break;
      if (step || distance % stride != 0)
        return false;
      step = {axis, distance / stride};
      last += step->size * (reduce.loops[axis].constant() - 1);
    }
    if (coordinate.first < 0 || last >= copy.loops[place.field.axis].constant())
      return false;
  }
  return offset == 0 && left.empty();
}

bool Forwarder::analyze() {
  if (copy.kind() != Kernel::Kind::Map || copy.stores.size() != 1 ||
      reduce.kind() != Kernel::Kind::Reduce || !copy.cleared.empty() ||
      !reduce.cleared.empty() || copy.program.size() > longestCopy ||
      std::ranges::count(copy.loops, Size(0)) != 0 ||
      std::ranges::count(reduce.loops, Size(0)) != 0)
    return false;
  // The reduction would fuse such a product with its addition.
  if (std::ranges::count(copy.program, Primitive::FMul,
                         &Instruction::primitive))
    return false;
  bool arePlain = true;
  for (const Kernel *kernel : {&copy, &reduce})
    forEachAccess(*kernel, [&](const Access &access) {
      arePlain &= !access.indirection && !access.isFlag &&
                  isPlain(access.map, kernel->loops) &&
                  (kernel == &copy || access.map.guards.empty());
    });
  const Access &stored = copy.stores.front().access;
  load = std::ranges::find(reduce.loads, stored.buffer, &Access::buffer) -
         reduce.loads.begin();
  return arePlain && stored.map.guards.empty() &&
         std::ranges::count(reduce.loads, stored.buffer, &Access::buffer) ==
             1 &&
         reduce.loads[load].type == stored.type && bitWidth(stored.type) > 4 &&
         takesTapsInOrder() &&
         findCoordinates(stored.map, reduce.loads[load].map) &&
         std::ranges::all_of(copy.loads, [&](const Access &access) {
           // The vectors would run across what is now a transposition.
           const auto isInnermost = [&](const Digit &digit) {
             return (digit.stride == 1) ==
                    (strideOf(stored.map, digit.field.axis) == 1);
           };
           return std::ranges::all_of(access.map.digits, isInnermost) &&
                  std::ranges::all_of(access.map.guards,
                                      [&](const Guard &guard) {
                                        const auto &[first, window, tap] =
                                            coordinates[guard.field.axis];
                                        return window && tap;
                                      });
         });
}

std::pair<int64_t, int64_t> Forwarder::findTaps(const Guard &guard,
                                                int64_t index) const {
  const auto &[first, window, tap] = coordinates[guard.field.axis];
  const auto firstAt = [&](const Size &edge) {
    const int64_t distance =
        edge.constant() - first - window.value().size * index;
    return std::min(ceilDiv(std::max<int64_t>(distance, 0), tap.value().size),
                    reduce.loops[tap.value().axis].constant());
  };
  return {firstAt(guard.begin), firstAt(guard.end)};
}

std::vector<std::set<int64_t>> Forwarder::findCuts() const {
  std::vector<std::set<int64_t>> cuts;
  cuts.reserve(keptAxes);
  for (unsigned axis = 0; axis < keptAxes; ++axis)
    cuts.push_back({0, reduce.loops[axis].constant()});
  for (const Access &access : copy.loads)
    for (const Guard &guard : access.map.guards) {
      const unsigned axis = coordinates[guard.field.axis].window.value().axis;
      for (int64_t index = 1; index < reduce.loops[axis].constant(); ++index)
        if (findTaps(guard, index) != findTaps(guard, index - 1))
          cuts[axis].insert(index);
    }
  return cuts;
}

/// `access` of the copy in the `loops` of a part, unless its guards fail there.
std::optional<Access>
Forwarder::forward(Access access, const Shape &loops,
                   std::span<const int64_t> begins) const {
  IndexMap map{access.map.base};
  for (const Digit &digit : access.map.digits) {
    const auto &[first, window, tap] = coordinates[digit.field.axis];
    map.base = map.base + digit.stride * first;
    if (window)
      map.base = map.base + digit.stride * window->size * begins[window->axis];
    for (const std::optional<Coordinate::Step> &step : {window, tap})
      if (step)
        map.digits.push_back(
            {{step->axis, 1, loops[step->axis]}, digit.stride * step->size});
  }
  for (const Guard &guard : access.map.guards) {
    const auto &[first, window, tap] = coordinates[guard.field.axis];
    const auto [begin, end] = findTaps(guard, begins[window.value().axis]);
    if (begin >= end)
      return std::nullopt;
    const unsigned axis = tap.value().axis;
    map.guards.push_back({{axis, 1, loops[axis]}, begin, end});
  }
  access.map = std::move(map);
  return access;
}

Kernel Forwarder::partOf(std::span<const int64_t> begins,
                         std::span<const int64_t> extents) const {
  Shape loops = reduce.loops;
  std::ranges::copy(extents, loops.begin());
  const auto move = [&](Access access) {
    for (Digit &digit : access.map.digits)
      if (digit.field.axis < keptAxes) {
        access.map.base =
            access.map.base + digit.stride * begins[digit.field.axis];
        digit.field.extent = loops[digit.field.axis];
      }
    return access;
  };
  MapBuilder part(loops);
  const auto fromCopy = [&](const Instruction &instruction) {
    if (instruction.primitive != Primitive::Load)
      return part.builder.append(instruction);
    return part.load(instruction,
                     forward(copy.loads[instruction.immediate], loops, begins));
  };
  const ValueId copied =
      copyProgram(copy.program, fromCopy)[copy.stores.front().value];
  const auto fromReduce = [&](const Instruction &instruction) {
    if (instruction.primitive != Primitive::Load)
      return part.builder.append(instruction);
    if (instruction.immediate == load)
      return asLoaded({&part.builder, copied}, reduce.loads[load].type, copy);
    return part.load(instruction, move(reduce.loads[instruction.immediate]));
  };
  const std::vector<ValueId> values = copyProgram(reduce.program, fromReduce);
  for (const auto &[access, value] : reduce.stores)
    part.store(move(access), {&part.builder, values[value]});
  Kernel kernel = std::move(part).finish();
  kernel.reducedAxes = reduce.reducedAxes;
  return kernel;
}

} // namespace

std::vector<Kernel> forwardCopy(const Kernel &copy, const Kernel &reduce,
                                const Target &target) {
  Forwarder forwarder(copy, reduce);
  if (!forwarder.analyze() ||
      !isWorthUnrolling(reduce, scheduleReduce(reduce, target, 1)))
    return {};
  const std::vector<std::set<int64_t>> cuts = forwarder.findCuts();
  size_t parts = 1;
  for (const std::set<int64_t> &own : cuts) {
    parts *= own.size() - 1;
    if (parts > mostParts)
      return {};
  }

  std::vector<Kernel> maps;
  for (size_t number = 0; number < parts; ++number) {
    std::vector<int64_t> begins, extents;
    for (size_t rest = number; const std::set<int64_t> &own : cuts) {
      const auto begin = std::next(own.begin(), rest % (own.size() - 1));
      begins.push_back(*begin);
      extents.push_back(*std::next(begin) - *begin);
      rest /= own.size() - 1;
    }
    const Kernel part = forwarder.partOf(begins, extents);
    const std::vector<Access> accesses = loadsAndStores(part);
    Loop taps(accesses.size());
    for (unsigned axis = cuts.size(); axis < part.loops.size(); ++axis)
      taps = nest(taps, Loop(part, axis, accesses));
    std::ranges::move(unrollReduction(part, taps, target),
                      std::back_inserter(maps));
  }
  return maps;
}

} // namespace postfuse::cpu
