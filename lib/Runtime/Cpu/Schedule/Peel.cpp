#include "Runtime/Cpu/Schedule/Peel.h"

#include "Core/Index/Fields.h"
#include "Core/Plan/Accesses.h"
#include "Runtime/Cpu/Schedule/MapBuilder.h"

#include <set>

namespace postfuse::cpu {

/// The indices at which loop `axis` is worth cutting, with its two ends.
static std::set<int64_t> findCuts(const Kernel &map, unsigned axis) {
  // Each part is a launch, which has to have this much to do on average.
  constexpr int64_t leastElements = 2048;
  // Parts that share their cache lines are better stored at once.
  constexpr int64_t leastBytes = 256;
  const Size &extent = map.loops[axis];
  std::set<int64_t> cuts;
  bool isWhole = true;
  const auto check = [&](const Field &field) {
    isWhole &= field.unit == 1 && isOutermost(field, extent);
  };
  forEachAccess(map, [&](const Access &access) {
    for (const Digit &digit : access.map.digits)
      if (digit.field.axis == axis) {
        check(digit.field);
        isWhole &= digit.table.empty();
      }
    for (const Guard &guard : access.map.guards)
      if (guard.field.axis == axis) {
        check(guard.field);
        for (const Size &end : {guard.begin, guard.end})
          cuts.insert(
              std::clamp<int64_t>(end.constant(), 0, extent.constant()));
      }
  });
  if (cuts.empty() || !isWhole)
    return {};
  cuts.insert({0, extent.constant()});
  for (const auto &[access, value] : map.stores)
    for (const Digit &digit : access.map.digits)
      if (digit.field.axis == axis &&
          double(std::abs(digit.stride.constant())) * extent.constant() *
                  bitWidth(access.type) <
              8 * leastBytes)
        return {};
  double elements = 1;
  for (const Size &loop : map.loops)
    elements *= loop.constant();
  return elements >= leastElements * cuts.size() ? cuts : std::set<int64_t>();
}

/// `access` in the part of loop `axis` that starts at `begin`, unless its
/// guards fail there.
static std::optional<Access> accessFrom(Access access, unsigned axis,
                                        int64_t begin) {
  const auto isOnAxis = [&](const Guard &guard) {
    return guard.field.axis == axis;
  };
  for (const Guard &guard : access.map.guards)
    if (isOnAxis(guard) &&
        (begin < guard.begin.constant() || begin >= guard.end.constant()))
      return std::nullopt;
  std::erase_if(access.map.guards, isOnAxis);
  for (const Digit &digit : access.map.digits)
    if (digit.field.axis == axis)
      access.map.base = access.map.base + digit.stride * begin;
  return access;
}

static Kernel partOf(const Kernel &map, unsigned axis, int64_t begin,
                     int64_t end) {
  Shape loops = map.loops;
  loops[axis] = end - begin;
  MapBuilder part(std::move(loops));
  const std::vector<ValueId> copies =
      copyProgram(map.program, [&](const Instruction &instruction) {
        if (!isLoad(instruction.primitive))
          return part.builder.append(instruction);
        return part.load(
            instruction,
            accessFrom(map.loads[instruction.immediate], axis, begin));
      });
  for (const auto &[access, value] : map.stores)
    if (std::optional<Access> own = accessFrom(access, axis, begin))
      part.store(std::move(*own), {&part.builder, copies[value]});
  return std::move(part).finish();
}

std::vector<Kernel> peelGuards(const Kernel &map) {
  for (unsigned axis = 0; axis < map.loops.size(); ++axis) {
    const std::set<int64_t> cuts = findCuts(map, axis);
    if (cuts.empty())
      continue;
    std::vector<Kernel> parts;
    for (auto begin = cuts.begin(), end = std::next(begin); end != cuts.end();
         begin = end++)
      parts.push_back(partOf(map, axis, *begin, *end));
    return parts;
  }
  return {};
}

} // namespace postfuse::cpu
