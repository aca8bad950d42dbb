#include "Runtime/Cpu/Jit.h"

#include "Core/Plan/Accesses.h"
#include "Runtime/Cpu/Isa/Isa.h"
#include "Runtime/Cpu/Launch/Launches.h"
#include "Runtime/Cpu/Schedule/Peel.h"
#include "Runtime/Cpu/Schedule/ThinProducts.h"
#include "Runtime/Cpu/Schedule/Unroll.h"

#include <algorithm>
#include <cstring>

namespace postfuse::cpu {
namespace {

/// Clears a kernel's bytes, and then runs the launches of its parts.
class SequenceLaunch final : public Launch {
public:
  SequenceLaunch(std::vector<ClearedBytes> cleared,
                 std::vector<std::unique_ptr<Launch>> launches)
      : cleared(std::move(cleared)), parts(std::move(launches)) {
    for (const auto &part : parts) {
      bytes = std::max(bytes, part->scratchBytes());
      mostWorkers = std::max(mostWorkers, part->workers());
    }
  }

  size_t scratchBytes() const override { return bytes; }
  int workers() const override { return mostWorkers; }

  std::span<const std::byte> firstWeights(const std::byte *weights,
                                          int worker) const override {
    return parts.empty() ? Launch::firstWeights(weights, worker)
                         : parts.front()->firstWeights(weights, worker);
  }

  void run(const Frame &frame) const override {
    for (const auto &[buffer, offset, count] : cleared)
      if (count.constant() > 0)
        std::memset(frame.buffers[buffer] + offset.constant(), 0,
                    count.constant());
    for (const auto &part : parts)
      part->run(frame);
  }

private:
  std::vector<ClearedBytes> cleared;
  std::vector<std::unique_ptr<Launch>> parts;
  size_t bytes = 0;
  int mostWorkers = 1;
};

bool storesAnything(const Kernel &kernel) {
  const std::span kept(kernel.loops.begin(),
                       kernel.loops.end() -
                           (kernel.algorithm ? 0 : kernel.reducedAxes));
  return !kernel.stores.empty() && std::ranges::count(kept, Size(0)) == 0;
}

} // namespace

PackedWeights Jit::pack(const Kernel &contraction, std::byte *const *buffers,
                        Workers &workers) {
  return packWeights(code, contraction, buffers, workers);
}

std::unique_ptr<GroupLaunch>
Jit::compile(const StepRun &run, const GroupSchedule &schedule,
             std::span<const PanelLayout *const> panels) {
  const auto compileAlone = [&](const Kernel &kernel, const PanelLayout *own) {
    return compileFor(1, kernel, own);
  };
  return std::make_unique<GroupLaunch>(code, compileAlone, run, schedule,
                                       panels);
}

std::unique_ptr<Launch> Jit::compile(std::span<const Kernel> kernels) {
  std::vector<std::unique_ptr<Launch>> parts;
  for (const Kernel &kernel : kernels)
    parts.push_back(compile(kernel));
  return std::make_unique<SequenceLaunch>(std::vector<ClearedBytes>(),
                                          std::move(parts));
}

std::unique_ptr<Launch> Jit::compileFor(int workers, const Kernel &kernel,
                                        const PanelLayout *panels) {
  // The guards of an empty tensor hold nowhere. Its strides may be 0, which a
  // tile refuses for a store, so such a store is left out.
  auto isIdle = [&](const Store &store) {
    return !store.access.map.guards.empty() &&
           reachOf(store.access, kernel.loops).isEmpty();
  };
  if (std::ranges::any_of(kernel.stores, isIdle)) {
    Kernel rest = kernel;
    std::erase_if(rest.stores, isIdle);
    return compileFor(workers, rest, panels);
  }
  std::vector<std::unique_ptr<Launch>> parts;
  if (storesAnything(kernel))
    parts = compileLoops(workers, kernel, panels);
  if (kernel.cleared.empty() && parts.size() == 1)
    return std::move(parts.front());
  return std::make_unique<SequenceLaunch>(kernel.cleared, std::move(parts));
}

std::vector<std::unique_ptr<Launch>>
Jit::compileLoops(int workers, const Kernel &kernel,
                  const PanelLayout *panels) {
  std::vector<std::unique_ptr<Launch>> launches;
  std::vector<Kernel> maps;
  const auto addReduce = [&](const Kernel &reduce,
                             const TileSchedule &schedule) {
    if (isWorthUnrolling(reduce, schedule))
      maps = unrollReduction(reduce, schedule.grid.rows, target());
    else
      launches.push_back(compileReduce(code, reduce, schedule));
  };
  switch (kernel.kind()) {
  case Kernel::Kind::Map:
    maps = peelGuards(kernel);
    if (maps.empty())
      launches.push_back(compileMap(code, kernel, workers));
    break;
  case Kernel::Kind::Reduce:
    addReduce(kernel, scheduleReduce(kernel, target(), workers));
    break;
  case Kernel::Kind::Scan:
    launches.push_back(compileScan(kernel, workers));
    break;
  case Kernel::Kind::Scatter:
    launches.push_back(compileScatter(kernel, workers));
    break;
  case Kernel::Kind::Sort:
    launches.push_back(compileSort(kernel, workers));
    break;
  case Kernel::Kind::Contraction:
    if (!panels && streamsWeights(kernel)) {
      const Kernel reduction = asReduction(kernel);
      TileSchedule schedule = scheduleReduce(reduction, target(), workers);
      schedule.sumBlock = 0;
      if (schedule.takesTermsInOrder()) {
        addReduce(reduction, schedule);
        break;
      }
    }
    launches.push_back(compileContraction(code, kernel, workers, panels));
    break;
  }
  for (const Kernel &map : maps)
    launches.push_back(compileFor(workers, map, nullptr));
  return launches;
}

} // namespace postfuse::cpu
