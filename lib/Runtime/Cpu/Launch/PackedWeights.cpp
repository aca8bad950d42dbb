#include "Runtime/Cpu/Launch/PackedWeights.h"

#include "Runtime/Cpu/Launch/Parallel.h"

#include <atomic>

namespace postfuse::cpu {

static PanelLayout layOutPanels(const Product &product,
                                const PanelFormat &format) {
  const int64_t depth = product.depth.extent;
  PanelLayout layout{format, product.batchAxes};
  layout.panelCount = repeatsColumns(product)
                          ? 1
                          : ceilDiv(product.columns.extent, format.columns);
  ScratchLayout parts;
  parts.reserve(format.unitBytes(depth));
  layout.parametersOffset = parts.reserve(format.parameterBytes(depth)).offset;
  layout.sumsOffset = parts.reserve<int32_t>(format.columns).offset;
  layout.panelBytes = parts.bytes();
  return layout;
}

WeightsPacker::WeightsPacker(CodeCache &cache, const Kernel &kernel,
                             const Product &product, const PanelFormat &format)
    : panels(layOutPanels(product, format)), depth(product.depth.extent),
      count(product.batch.extent * panels.panelCount),
      packer(cache, scratch, kernel, product, format) {}

WeightsPacker::WeightsPacker(CodeCache &cache, const Kernel &kernel)
    : WeightsPacker(cache, kernel, Product(kernel),
                    choosePanelFormat(*kernel.contraction, Product(kernel),
                                      cache.target())) {}

Panel WeightsPacker::pack(const Memory &memory, int64_t number,
                          std::byte *weights) const {
  const int64_t matrix = number / panels.panelCount;
  const int64_t index = number % panels.panelCount;
  const Panel into = panels.panel(weights, matrix, index);
  packer.pack(memory, matrix, index * panels.format.columns, 0, depth, into);
  return into;
}

void WeightsPacker::packAll(std::byte *const *buffers, std::byte *own,
                            std::byte *weights) const {
  for (int64_t number = 0; number < count; ++number)
    pack({buffers, nullptr, own}, number, weights);
}

bool isWorthPacking(const Kernel &contraction, const Target &target) {
  // A worker's scratch memory is about this large anyway.
  constexpr double harmlessBytes = 1 << 20;
  const Product product(contraction);
  const PanelFormat format =
      choosePanelFormat(*contraction.contraction, product, target);
  const double matrices = product.batch.extent;
  const double plain =
      matrices * byteSize(contraction.contraction->weights.type,
                          product.depth.extent * product.columns.extent);
  const double packed = matrices * format.unitBytes(product.depth.extent) *
                        ceilDiv(product.columns.extent, format.columns);
  return packed <= 2 * plain + harmlessBytes;
}

/// The extent of the innermost reduced loop that has several indices.
static int64_t innermostDepth(const Kernel &kernel) {
  for (size_t axis = kernel.loops.size();
       axis-- > kernel.loops.size() - kernel.reducedAxes;)
    if (kernel.loops[axis] != 1)
      return kernel.loops[axis].constant();
  return 1;
}

/// With `onlyIfNarrow`, it gives up at the first panel that is not narrow.
static std::optional<PackedWeights>
tryPack(CodeCache &cache, const Kernel &kernel, const Product &product,
        const PanelFormat &format, Frame frame, bool onlyIfNarrow) {
  const size_t unitBytes = format.unitBytes(product.depth.extent);
  const WeightsPacker packer(cache, kernel, product, format);
  AlignedMemory panels(packer.bytes());
  const int available = frame.workers->count();
  const AlignedMemory scratch(packer.scratchBytes() * available);
  frame.scratch = scratch.data();
  std::atomic<bool> holds = true;
  runShares(frame, workersFor(panels.size(), available), packer.scratchBytes(),
            packer.panelCount(),
            [&](int64_t begin, int64_t end, std::byte *own) {
              for (int64_t number = begin; number < end && holds; ++number) {
                const Panel into = packer.pack({frame.buffers, nullptr, own},
                                               number, panels.data());
                if (onlyIfNarrow && !isNarrow(format, {into.units, unitBytes}))
                  holds = false;
              }
            });
  if (!holds)
    return std::nullopt;
  return {{packer.layout(), std::move(panels)}};
}

PackedWeights packWeights(CodeCache &cache, const Kernel &kernel,
                          std::byte *const *buffers, Workers &workers) {
  Contraction contraction = *kernel.contraction;
  const std::optional<int> zeroPoint =
      findCommonZeroPoint(cache, kernel, buffers);
  if (zeroPoint)
    contraction.weightsZeroPoint.reset();
  const Product product(kernel);
  PanelFormat general = choosePanelFormat(contraction, product, cache.target());
  general.commonZeroPoint = zeroPoint.value_or(0);
  const Frame frame{buffers, nullptr, &workers};
  if (const auto narrow =
          narrowPanelFormat(general, contraction, cache.target()))
    if (auto packed = tryPack(cache, kernel, product, *narrow, frame, true))
      return std::move(*packed);
  const PanelFormat format = spreadPanelFormat(
      general, product, innermostDepth(kernel), cache.target());
  return *tryPack(cache, kernel, product, format, frame, false);
}

} // namespace postfuse::cpu
