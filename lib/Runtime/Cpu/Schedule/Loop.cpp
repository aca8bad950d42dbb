#include "Runtime/Cpu/Schedule/Loop.h"

#include <algorithm>

namespace postfuse::cpu {
namespace {

std::optional<std::pair<Loop, Loop>> split(const Loop &loop,
                                           int64_t innerExtent) {
  if (innerExtent <= 1 || innerExtent >= loop.extent ||
      loop.extent % innerExtent != 0)
    return std::nullopt;
  Loop outer(loop.terms.size()), inner(loop.terms.size());
  outer.extent = loop.extent / innerExtent;
  inner.extent = innerExtent;
  for (size_t i = 0; i < loop.terms.size(); ++i) {
    auto terms = loop.terms[i].split(loop.extent, innerExtent);
    if (!terms)
      return std::nullopt;
    std::tie(outer.terms[i], inner.terms[i]) = std::move(*terms);
  }
  return std::pair(std::move(outer), std::move(inner));
}

void refineInto(std::vector<Loop> &loops, Loop loop) {
  for (const Term &term : loop.terms)
    for (const int64_t boundary : term.boundaries())
      if (auto parts = split(loop, boundary)) {
        refineInto(loops, std::move(parts->first));
        refineInto(loops, std::move(parts->second));
        return;
      }
  if (loop.extent != 1 || !loop.isLinear())
    loops.push_back(std::move(loop));
}

} // namespace

Loop::Loop(const Kernel &kernel, unsigned axis,
           std::span<const Access> accesses)
    : extent(kernel.loops[axis].constant()) {
  for (const Access &access : accesses)
    terms.emplace_back(access.map, axis, extent);
}

bool Loop::isLinear() const {
  return std::ranges::all_of(terms, &Term::isLinear);
}

Loop nest(const Loop &outer, const Loop &inner) {
  Loop both(outer.terms.size());
  both.extent = outer.extent * inner.extent;
  for (size_t i = 0; i < both.terms.size() && both.extent != 0; ++i)
    both.terms[i] =
        Term::nest(outer.terms[i], outer.extent, inner.terms[i], inner.extent);
  return both;
}

std::vector<Loop> refinedLoops(const Kernel &kernel, unsigned first,
                               unsigned last,
                               std::span<const Access> accesses) {
  std::vector<Loop> loops;
  for (unsigned axis = first; axis < last; ++axis)
    refineInto(loops, Loop(kernel, axis, accesses));
  return loops;
}

std::vector<Access> loadsAndStores(const Kernel &kernel) {
  std::vector<Access> accesses = kernel.loads;
  for (const Store &store : kernel.stores)
    accesses.push_back(store.access);
  return accesses;
}

} // namespace postfuse::cpu
