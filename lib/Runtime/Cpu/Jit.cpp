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

bool Jit::isWorthPacking(const Kernel &contraction) const {
  // A worker's scratch memory is about this large anyway.
  constexpr double harmlessBytes = 1 << 20;
  const Product product(contraction);
  const PanelFormat format =
      choosePanelFormat(*contraction.contraction, product, code.target());
  const double matrices = product.batch.extent;
  const double plain =
      matrices * byteSize(contraction.contraction->weights.type,
                          product.depth.extent * product.columns.extent);
  const double packed = matrices * format.unitBytes(product.depth.extent) *
                        ceilDiv(product.columns.extent, format.columns);
  return packed <= 2 * plain + harmlessBytes;
}

PackedWeights Jit::pack(const Kernel &contraction, std::byte *const *buffers,
                        Workers &workers) {
  return packWeights(code, contraction, buffers, workers);
}

std::unique_ptr<Launch> Jit::compile(const Kernel &kernel,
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
    return compile(rest, panels);
  }
  if (!storesAnything(kernel))
    return std::make_unique<ClearingLaunch>(kernel.cleared, nullptr);

  std::unique_ptr<Launch> loops;
  switch (kernel.kind()) {
  case Kernel::Kind::Map:
    loops = compileMap(code, kernel, workerCount);
    break;
  case Kernel::Kind::Reduce:
    loops = compileReduce(code, kernel, workerCount);
    break;
  case Kernel::Kind::Scan:
    loops = compileScan(kernel, workerCount);
    break;
  case Kernel::Kind::Scatter:
    loops = compileScatter(kernel, workerCount);
    break;
  case Kernel::Kind::Sort:
    loops = compileSort(kernel, workerCount);
    break;
  case Kernel::Kind::Contraction:
    loops = compileContraction(code, kernel, workerCount, panels);
    break;
  }
  if (kernel.cleared.empty())
    return loops;
  return std::make_unique<ClearingLaunch>(kernel.cleared, std::move(loops));
}

} // namespace postfuse::cpu
