#include "Core/Plan/AxisKernel.h"

#include "Core/Index/Syntax.h"
#include "Core/Plan/Checks.h"

#include <algorithm>

namespace postfuse {

static constexpr auto axisAlgorithmNames = std::to_array<std::string_view>(
    {"scan_sum", "scan_product", "scan_min", "scan_max", "scatter_sum",
     "scatter_product", "scatter_min", "scatter_max", "scatter", "sort"});

std::string_view nameOf(AxisAlgorithm algorithm) {
  return axisAlgorithmNames.at(static_cast<size_t>(algorithm));
}

std::optional<AxisAlgorithm> findAxisAlgorithm(std::string_view name) {
  const auto *found = std::ranges::find(axisAlgorithmNames, name);
  if (found == axisAlgorithmNames.end())
    return std::nullopt;
  return static_cast<AxisAlgorithm>(found - axisAlgorithmNames.begin());
}

std::optional<Primitive> reductionOf(AxisAlgorithm algorithm) {
  constexpr std::array reductions = {Primitive::ReduceAdd, Primitive::ReduceMul,
                                     Primitive::ReduceMin,
                                     Primitive::ReduceMax};
  if (algorithm >= AxisAlgorithm::Scatter)
    return std::nullopt;
  return reductions[static_cast<size_t>(algorithm) % reductions.size()];
}

/// Whether `kernel` can work on the types of its accesses.
static bool hasAxisTypes(const Kernel &kernel) {
  using enum ElementType;
  ElementType loaded = kernel.loads.front().type;
  ElementType stored = kernel.stores.front().access.type;
  bool isWideInteger = loaded == S32 || loaded == S64;
  if (kernel.kind() == Kernel::Kind::Sort)
    return isWideInteger && stored == S64;
  if (kernel.kind() == Kernel::Kind::Scatter && kernel.loads.back().type != S64)
    return false;
  return loaded == stored &&
         (reductionOf(*kernel.algorithm) ? isWideInteger || loaded == F32
                                         : bitWidth(loaded) >= 8);
}

void validateAxisStructure(const Kernel &kernel) {
  checks::checkEnum(*kernel.algorithm, AxisAlgorithm::Sort, "algorithms");
  std::string_view name = nameOf(*kernel.algorithm);
  size_t loads = kernel.kind() == Kernel::Kind::Scatter ? 2 : 1;
  if (kernel.loops.size() != axisLoopCount || kernel.reducedAxes != 2 ||
      kernel.loads.size() != loads || kernel.stores.size() != 1 ||
      kernel.contraction || !kernel.program.empty())
    fail("expected ", name, " to have two loops over two others, ", loads,
         " loads, one store and no program");

  auto checkAccess = [&](const Access &access, AxisLoop unused) {
    if (access.buffer == Access::noBuffer || access.indirection ||
        access.isFlag || access.map.uses(unused))
      fail("expected ", name, " to go along a line of a buffer, got ",
           toString(access.map, kernel.loops));
  };
  for (const Access &load : kernel.loads)
    checkAccess(load, StoreLoop);
  checkAccess(kernel.stores.front().access, LoadLoop);
  if (!hasAxisTypes(kernel))
    fail("expected types that ", name, " takes, got ",
         nameOf(kernel.loads.front().type), " to ",
         nameOf(kernel.stores.front().access.type));
}

LineStrides::LineStrides(const IndexMap &map, std::span<const Size> loops)
    : base(map.base.constant()) {
  auto isStride = [&](const Digit &digit) {
    const auto &[axis, unit, extent] = digit.field;
    return digit.table.empty() && unit == 1 && extent == loops[axis];
  };
  if (!map.guards.empty() || !std::ranges::all_of(map.digits, isStride))
    fail("expected one stride for each loop, got ", toString(map, loops));
  for (const Digit &digit : map.digits)
    strides[digit.field.axis] += digit.stride.constant();
}

} // namespace postfuse
