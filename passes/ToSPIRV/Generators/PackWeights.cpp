#include "ToSPIRV/Generators/PackWeights.h"

#include "Core/Index/Canonical.h"
#include "Core/Plan/Groups.h"
#include "ToSPIRV/Generators/ContractionSpace.h"

#include <algorithm>
#include <numeric>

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

/// Fails if the weights have dynamic extents or are too small to fill panels.
/// If the edges of panels would cut through loops, each column is one line.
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
  if (!panel || !step) {
    Size line = roundUp(depths.constant(), run);
    return Packing{
        canonical(depth + (column + batch * columns) * line, kernel.loops),
        (batches * columns * line).constant()};
  }
  int64_t panelElements = width * roundUp(depths.constant(), run);
  int64_t batchElements = ceilDiv(columns.constant(), width) * panelElements;
  IndexMap map = step->remainder + panel->remainder * run +
                 step->quotient * (width * run) +
                 panel->quotient * panelElements + batch * batchElements;
  return Packing{canonical(map, kernel.loops),
                 batches.constant() * batchElements};
}

/// Fails unless `load` crosses the order of the largest load of a reduction.
std::optional<Packing> findReordering(const Kernel &kernel, const Access &load,
                                      const Buffer &buffer) {
  const Access &leader = *std::ranges::max_element(
      kernel.loads, {}, [&](auto &each) { return trafficOf(kernel, each); });
  std::optional<unsigned> inner = innermostLoop(kernel, leader.map);
  if (!inner || load.indirection || !load.map.uses(*inner) ||
      innermostLoop(kernel, load.map) == inner)
    return std::nullopt;
  Loops loops(kernel.loops.size());
  std::iota(loops.begin(), loops.end(), 0);
  auto [map, elements] =
      flatIndex(kernel, inMemoryOrder(kernel, loops, leader.map), load.map);
  if (!elements.isConstant() || !elements.isAtMost(buffer.footprint))
    return std::nullopt;
  return Packing{canonical(map, kernel.loops), elements.constant()};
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
    Kernel &kernel = step.kernel;
    auto canPack = [&](const Access &access) {
      return !step.once && access.buffer != Access::noBuffer &&
             plan.buffers[access.buffer].constant && isStatic(access.map);
    };
    auto pack = [&](Access &access, const std::optional<Packing> &packing) {
      if (!packing)
        return;
      Access packed{unsigned(plan.buffers.size()), access.type, packing->map};
      plan.buffers.push_back({.type = access.type,
                              .constant = true,
                              .shape = {packing->elements},
                              .footprint = packing->elements});
      copies.push_back(copyStep(step, access, packed));
      access = packed;
    };
    if (kernel.contraction && canPack(kernel.contraction->weights))
      pack(kernel.contraction->weights, findPacking(kernel));
    for (Access &load : kernel.loads)
      if (kernel.kind() == Kernel::Kind::Reduce && canPack(load))
        pack(load, findReordering(kernel, load, plan.buffers[load.buffer]));
  }
  addStepsRunOnce(plan, std::move(copies));
}

} // namespace postfuse::shader
