#include "Runtime/Cpu/Jit.h"

#include "Core/Plan/Accesses.h"
#include "Runtime/Cpu/Isa/Isa.h"
#include "Runtime/Cpu/Launch/Launches.h"

#include <algorithm>
#include <cstring>

namespace postfuse::cpu {
namespace {

/// Clears a kernel's bytes and then runs its loops, if they have any index.
class ClearingLaunch final : public Launch {
public:
  ClearingLaunch(std::vector<ClearedBytes> cleared,
                 std::unique_ptr<Launch> loops)
      : cleared(std::move(cleared)), loops(std::move(loops)) {}

  size_t scratchBytes() const override {
    return loops ? loops->scratchBytes() : 0;
  }

  int workers() const override { return loops ? loops->workers() : 1; }

  int64_t firstWeights(int worker) const override {
    return loops ? loops->firstWeights(worker) : 0;
  }

  void run(const Frame &frame) const override {
    for (const auto &[buffer, offset, count] : cleared)
      if (count.constant() > 0)
        std::memset(frame.buffers[buffer] + offset.constant(), 0,
                    count.constant());
    if (loops)
      loops->run(frame);
  }

private:
  std::vector<ClearedBytes> cleared;
  std::unique_ptr<Launch> loops;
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
  if (!storesAnything(kernel))
    return std::make_unique<ClearingLaunch>(kernel.cleared, nullptr);

  std::unique_ptr<Launch> loops;
  switch (kernel.kind()) {
  case Kernel::Kind::Map:
    loops = compileMap(code, kernel, workers);
    break;
  case Kernel::Kind::Reduce:
    loops = compileReduce(code, kernel, workers);
    break;
  case Kernel::Kind::Scan:
    loops = compileScan(kernel, workers);
    break;
  case Kernel::Kind::Scatter:
    loops = compileScatter(kernel, workers);
    break;
  case Kernel::Kind::Sort:
    loops = compileSort(kernel, workers);
    break;
  case Kernel::Kind::Contraction:
    loops = compileContraction(code, kernel, workers, panels);
    break;
  }
  if (kernel.cleared.empty())
    return loops;
  return std::make_unique<ClearingLaunch>(kernel.cleared, std::move(loops));
}

} // namespace postfuse::cpu
