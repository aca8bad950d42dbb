#include "Runtime/Cpu/Schedule/ProductLoops.h"

#include <algorithm>

namespace postfuse::cpu {
namespace {

std::vector<Access> accessesOf(const Kernel &kernel) {
  const Contraction &contraction = *kernel.contraction;
  std::vector accesses = {contraction.source, contraction.weights,
                          contraction.weightsZeroPoint.value_or(Access()),
                          contraction.weightsScale.value_or(Access())};
  std::ranges::move(loadsAndStores(kernel), std::back_inserter(accesses));
  return accesses;
}

} // namespace

Product::Product(const Kernel &kernel, std::span<const unsigned> alsoBatch)
    : accesses(accessesOf(kernel)), batch(accesses.size()), rows(batch),
      columns(batch), depth(batch) {
  const unsigned kept = kernel.loops.size() - kernel.reducedAxes;
  for (unsigned axis = 0; axis < kernel.loops.size(); ++axis) {
    const auto uses = [&](Role role) { return accesses[role].map.uses(axis); };
    const bool ofWeights = uses(Weights) || uses(ZeroPoint) || uses(Scale);
    // Weights that are one value throughout still deserve some columns.
    const bool lastChance = axis + 1 == kept && columns.extent == 1;

    Loop *group = &rows;
    if (axis >= kept)
      group = &depth;
    else if (ofWeights &&
             (uses(Source) || std::ranges::count(alsoBatch, axis) > 0))
      group = &batch;
    else if (ofWeights || (lastChance && !uses(Source)))
      group = &columns;
    if (group == &batch)
      batchAxes.push_back(axis);
    *group = nest(*group, Loop(kernel, axis, accesses));
  }
}

TileOperand Product::source() const {
  return TileOperand::of(accesses[Source], {batch, rows, depth}, Source);
}

TileOperand Product::weights(Role role) const {
  return TileOperand::of(accesses[role], {batch, depth, columns}, role);
}

} // namespace postfuse::cpu
