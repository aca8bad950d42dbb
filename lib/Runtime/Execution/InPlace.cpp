#include "Runtime/Execution/InPlace.h"

#include "Core/Plan/Accesses.h"

#include <algorithm>

namespace postfuse::runtime {
namespace {

/// Whether each element that `load` reads is the one that `store` writes at the
/// same index.
bool readsInPlace(const Access &load, const Access &store) {
  auto guardsLoad = [&](const Guard &guard) {
    return std::ranges::count(load.map.guards, guard) > 0;
  };
  return !load.indirection && bitWidth(load.type) == bitWidth(store.type) &&
         load.map.base == store.map.base &&
         load.map.digits == store.map.digits &&
         std::ranges::all_of(store.map.guards, guardsLoad);
}

/// Whether `kernel` reads `buffer` only in the place of `store`.
bool readsOnlyInPlace(const Kernel &kernel, unsigned buffer,
                      const Access &store) {
  const auto isElsewhere = [&](const Access &load) {
    return load.buffer == buffer && !readsInPlace(load, store);
  };
  const auto isOperand = [&](const Access *read) {
    return read->buffer == buffer;
  };
  if (kernel.contraction &&
      (isOperand(&kernel.contraction->source) ||
       std::ranges::any_of(weightsOf(*kernel.contraction), isOperand)))
    return false;
  return std::ranges::none_of(kernel.loads, isElsewhere);
}

} // namespace

InPlaceAnalysis::InPlaceAnalysis(const Plan &plan, const KernelTable &table) {
  // The steps of a loop run again, and read their arguments through views.
  if (!plan.groups.empty())
    return;
  std::vector<std::optional<unsigned>> lastReader(plan.buffers.size());
  for (const KernelTable::Use &use : table.uses) {
    const Kernel &kernel = plan.steps[use.step].kernel;
    forEachRead(kernel, [&](const Access &read) {
      lastReader[read.buffer] = use.step;
    });
  }

  std::vector<unsigned> writes(plan.buffers.size());
  for (size_t use = 0; use < table.uses.size(); ++use) {
    const auto &[step, entry, buffers] = table.uses[use];
    const Kernel &kernel = plan.steps[step].kernel;
    forEachWrittenBuffer(kernel, [&](unsigned buffer) { ++writes[buffer]; });
    if (kernel.kind() != Kernel::Kind::Map &&
        kernel.kind() != Kernel::Kind::Contraction)
      continue;
    for (size_t store = 0; store < kernel.stores.size(); ++store) {
      const unsigned result = kernel.stores[store].access.buffer;
      if (plan.buffers[result].role != Buffer::Role::Result ||
          writes[result] != 1)
        continue;
      for (unsigned argument = 0; argument < buffers.size(); ++argument)
        if (plan.buffers[buffers[argument]].role == Buffer::Role::Argument &&
            lastReader[buffers[argument]] == step)
          candidates.push_back({use, store, argument});
    }
  }
}

std::set<std::pair<unsigned, unsigned>>
InPlaceAnalysis::findPairs(const ResolvedPlan &resolved) const {
  std::set<std::pair<unsigned, unsigned>> pairs;
  for (const auto &[use, store, argument] : candidates) {
    const auto &[step, entry, buffers] = resolved.table->uses[use];
    const Kernel &kernel = *resolved.kernels[entry];
    const Access &result = kernel.stores[store].access;
    if (readsOnlyInPlace(kernel, argument, result))
      pairs.emplace(buffers[result.buffer], buffers[argument]);
  }
  return pairs;
}

} // namespace postfuse::runtime
