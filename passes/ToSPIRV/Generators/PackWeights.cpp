#include "ToSPIRV/Generators/PackWeights.h"

#include "Core/Index/Canonical.h"
#include "Core/Plan/Groups.h"
#include "ToSPIRV/Generators/ContractionSpace.h"

#include <algorithm>

namespace postfuse::shader {
namespace {

/// Where the weights of a contraction go, in terms of its loops.
struct Packing {
  IndexMap map;
  int64_t elements = 0;
};

/// The index of a dimension, and its extent, if only the loops that `map` uses
/// are counted.
std::pair<IndexMap, Size> flatIndex(const Kernel &kernel, const Loops &loops,
                                    const IndexMap &map) {
  IndexMap index;
  Size extent = 1;
  for (unsigned loop : loops) {
    if (!map.uses(loop))
      continue;
    index = index + IndexMap::loop(loop, kernel.loops[loop]) * extent;
    extent = extent * kernel.loops[loop];
  }
  return {index, extent};
}

/// Fails if the weights have dynamic extents, are too small to fill panels, or
/// have loops that the edges of panels cut through.
std::optional<Packing> findPacking(const Kernel &kernel) {
  const Access &weights = kernel.contraction->weights;
  std::vector<Loops> loops = productLoops(kernel);
  auto [column, columns] = flatIndex(kernel, loops[Column], weights.map);
  auto [depth, depths] = flatIndex(kernel, loops[Depth], weights.map);
  auto [batch, batches] = flatIndex(kernel, loops[Batch], weights.map);
  int64_t run = accessBits / bitWidth(weights.type);
  constexpr int64_t width = panelColumns;
  if (!(columns * depths * batches).isConstant() || batches == 0 ||
      columns.constant() < width || depths.constant() < run)
    return std::nullopt;

  std::optional<Division> panel = divide(column, width, kernel.loops);
  std::optional<Division> step = divide(depth, run, kernel.loops);
  if (!panel || !step)
    return std::nullopt;
  int64_t panelElements = width * roundUp(depths.constant(), run);
  int64_t batchElements = ceilDiv(columns.constant(), width) * panelElements;
  IndexMap map = step->remainder + panel->remainder * run +
                 step->quotient * (width * run) +
                 panel->quotient * panelElements + batch * batchElements;
  return Packing{canonical(map, kernel.loops),
                 batches.constant() * batchElements};
}

/// Whether `map` has no symbols, which a step that runs once may not know.
bool isStatic(const IndexMap &map) {
  auto isStaticField = [](const Field &field) {
    return field.unit.isConstant() && field.extent.isConstant();
  };
  return map.base.isConstant() &&
         std::ranges::all_of(map.digits,
                             [&](const Digit &digit) {
                               return isStaticField(digit.field) &&
                                      digit.stride.isConstant();
                             }) &&
         std::ranges::all_of(map.guards, [&](const Guard &guard) {
           return isStaticField(guard.field) && guard.begin.isConstant() &&
                  guard.end.isConstant();
         });
}

Step copyStep(const Step &user, const Access &from, const Access &to) {
  Kernel copy{.loops = user.kernel.loops, .loads = {from}, .stores = {{to, 0}}};
  for (unsigned loop = 0; loop < copy.loops.size(); ++loop)
    if (!from.map.uses(loop))
      copy.loops[loop] = 1;
  copy.program = {{Primitive::Load, carrierOf(from.type)}};
  return {copy, /*once=*/true, {"pack weights"}, user.location};
}

} // namespace

void packWeights(Plan &plan) {
  std::vector<Step> copies;
  for (Step &step : plan.steps) {
    std::optional<Contraction> &contraction = step.kernel.contraction;
    std::optional<Packing> packing;
    if (contraction && !step.once &&
        plan.buffers[contraction->weights.buffer].constant &&
        isStatic(contraction->weights.map))
      packing = findPacking(step.kernel);
    if (packing) {
      Access &weights = contraction->weights;
      Access packed{unsigned(plan.buffers.size()), weights.type, packing->map};
      plan.buffers.push_back({.type = weights.type,
                              .constant = true,
                              .shape = {packing->elements},
                              .footprint = packing->elements});
      copies.push_back(copyStep(step, weights, packed));
      weights = packed;
    }
  }
  addStepsRunOnce(plan, std::move(copies));
}

} // namespace postfuse::shader
