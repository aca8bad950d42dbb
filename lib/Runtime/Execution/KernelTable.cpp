#include "Runtime/Execution/KernelTable.h"

#include "Core/Plan/Accesses.h"
#include "Core/Plan/Describe.h"
#include "Core/Plan/Symbols.h"
#include "Core/Plan/Validate.h"

#include <algorithm>
#include <map>
#include <set>

namespace postfuse {
namespace {

/// Numbers that tell most things apart. Equality decides the rest.
struct Fingerprint {
  void add(const Size &size) {
    numbers.push_back(size.constant());
    for (const auto &[coefficient, symbols] : size.monomials())
      numbers.insert(numbers.end(), {coefficient, symbols.back()});
  }
  std::vector<int64_t> numbers;
};

/// Finds the first of the things that were equal to a new one.
class Representatives {
public:
  /// Gives `number` itself if `isEqual` holds for no earlier one.
  unsigned find(const Fingerprint &fingerprint, unsigned number, auto isEqual) {
    std::vector<unsigned> &candidates = seen[fingerprint.numbers];
    const auto found = std::ranges::find_if(candidates, isEqual);
    return found == candidates.end() ? candidates.emplace_back(number) : *found;
  }

private:
  std::map<std::vector<int64_t>, std::vector<unsigned>> seen;
};

std::vector<unsigned> groupBySize(std::span<const Buffer> buffers) {
  const auto whatDecides = [](const Buffer &buffer) {
    return std::tie(buffer.role, buffer.type, buffer.shape, buffer.layout,
                    buffer.footprint);
  };
  Representatives representatives;
  std::vector<unsigned> firsts;
  for (const Buffer &buffer : buffers) {
    Fingerprint fingerprint;
    for (const Size &extent : buffer.shape)
      fingerprint.add(extent);
    firsts.push_back(
        representatives.find(fingerprint, firsts.size(), [&](unsigned other) {
          return whatDecides(buffers[other]) == whatDecides(buffer);
        }));
  }
  return firsts;
}

Fingerprint fingerprintOf(const KernelTable::Entry &entry) {
  Fingerprint fingerprint{{entry.buffersLike.begin(), entry.buffersLike.end()}};
  forEachSize(entry.kernel, [&](const Size &size) { fingerprint.add(size); });
  for (const Instruction &instruction : entry.kernel.program)
    fingerprint.numbers.insert(
        fingerprint.numbers.end(),
        {int64_t(instruction.primitive), int64_t(instruction.immediate)});
  return fingerprint;
}

std::vector<unsigned> symbolsOf(const KernelTable::Entry &entry,
                                const Plan &plan) {
  std::set<unsigned> symbols;
  const auto add = [&](const Size &size) {
    for (const Size::Monomial &monomial : size.monomials())
      symbols.insert(monomial.symbols.begin(), monomial.symbols.end());
  };
  forEachSize(entry.kernel, add);
  for (unsigned buffer : entry.buffersLike) {
    add(plan.buffers[buffer].footprint);
    std::ranges::for_each(plan.buffers[buffer].shape, add);
  }
  return {symbols.begin(), symbols.end()};
}

} // namespace

KernelTable::KernelTable(const Plan &plan)
    : sizedLike(groupBySize(plan.buffers)), lifetimes(findLifetimes(plan)),
      runs(plan) {
  Representatives representatives;
  for (unsigned step = 0; step < plan.steps.size(); ++step) {
    if (plan.steps[step].once)
      continue;
    Use &use = uses.emplace_back(Use{step});
    Entry entry{plan.steps[step].kernel};
    std::map<unsigned, unsigned> numbers;
    forEachBufferNumber(entry.kernel, [&](unsigned &buffer) {
      const auto [number, isNew] = numbers.emplace(buffer, numbers.size());
      if (isNew) {
        use.buffers.push_back(buffer);
        entry.buffersLike.push_back(sizedLike[buffer]);
      }
      buffer = number->second;
    });
    use.kernel = representatives.find(
        fingerprintOf(entry), kernels.size(), [&](unsigned other) {
          return kernels[other].kernel == entry.kernel &&
                 kernels[other].buffersLike == entry.buffersLike;
        });
    if (use.kernel == kernels.size()) {
      entry.symbols = symbolsOf(entry, plan);
      entry.name = std::string(nameOf(entry.kernel.kind())) + ' ' +
                   plan.steps[step].location;
      kernels.push_back(std::move(entry));
    }
  }
}

ResolvedPlan::ResolvedPlan(const Plan &plan,
                           std::shared_ptr<const KernelTable> shared,
                           std::vector<int64_t> values,
                           const ResolvedPlan *previous)
    : table(std::move(shared)), symbols(std::move(values)),
      bufferBytes(plan.buffers.size()), order(plan, symbols) {
  for (size_t buffer = 0; buffer < plan.buffers.size(); ++buffer) {
    const unsigned first = table->sizedLike[buffer];
    bufferBytes[buffer] = first == buffer
                              ? bytesOf(plan.buffers[buffer], symbols)
                              : bufferBytes[first];
  }

  const auto isUnchanged = [&](unsigned symbol) {
    return previous->symbols[symbol] == symbols[symbol];
  };
  std::vector<int64_t> bytes;
  for (const KernelTable::Entry &entry : table->kernels) {
    if (previous && std::ranges::all_of(entry.symbols, isUnchanged)) {
      kernels.push_back(previous->kernels[kernels.size()]);
      continue;
    }
    kernels.push_back(std::make_shared<Kernel>(entry.kernel.resolve(symbols)));
    bytes.clear();
    for (unsigned buffer : entry.buffersLike)
      bytes.push_back(bufferBytes[buffer]);
    validate(*kernels.back(), bytes);
  }
}

} // namespace postfuse
