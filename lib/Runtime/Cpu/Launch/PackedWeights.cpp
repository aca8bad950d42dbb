#include "Runtime/Cpu/Launch/PackedWeights.h"

#include "Runtime/Cpu/Launch/PanelPacker.h"
#include "Runtime/Cpu/Launch/Parallel.h"

#include <atomic>

namespace postfuse::cpu {

/// With `onlyIfNarrow`, it gives up at the first panel that is not narrow.
static std::optional<PackedWeights>
tryPack(CodeCache &cache, const Kernel &kernel, const Product &product,
        const PanelFormat &format, Frame frame, bool onlyIfNarrow) {
  const int64_t depth = product.depth.extent;
  const size_t unitBytes = format.unitBytes(depth);
  PanelLayout layout{format, product.batchAxes};
  layout.panelCount = repeatsColumns(product)
                          ? 1
                          : ceilDiv(product.columns.extent, format.columns);
  ScratchLayout parts;
  parts.reserve(unitBytes);
  layout.parametersOffset = parts.reserve(format.parameterBytes(depth)).offset;
  layout.sumsOffset = parts.reserve<int32_t>(format.columns).offset;
  layout.panelBytes = parts.bytes();
  const int64_t count = product.batch.extent * layout.panelCount;
  AlignedMemory panels(count * layout.panelBytes);

  ScratchLayout scratchLayout;
  const PanelPacker packer(cache, scratchLayout, kernel, product, format);
  const int available = frame.workers->count();
  const AlignedMemory scratch(scratchLayout.bytes() * available);
  frame.scratch = scratch.data();
  std::atomic<bool> holds = true;
  runShares(frame, workersFor(panels.size(), available), scratchLayout.bytes(),
            count, [&](int64_t begin, int64_t end, std::byte *own) {
              for (int64_t number = begin; number < end && holds; ++number) {
                const int64_t matrix = number / layout.panelCount;
                const int64_t index = number % layout.panelCount;
                const Panel into = layout.panel(panels.data(), matrix, index);
                packer.pack({frame.buffers, nullptr, own}, matrix,
                            index * format.columns, 0, depth, into);
                if (onlyIfNarrow && !isNarrow(format, {into.units, unitBytes}))
                  holds = false;
              }
            });
  if (!holds)
    return std::nullopt;
  return {{std::move(layout), std::move(panels)}};
}

PackedWeights packWeights(CodeCache &cache, const Kernel &kernel,
                          std::byte *const *buffers, Workers &workers) {
  const Contraction &contraction = *kernel.contraction;
  const Product product(kernel);
  const PanelFormat general =
      choosePanelFormat(contraction, product, cache.target());
  const Frame frame{buffers, nullptr, &workers};
  if (const auto narrow =
          narrowPanelFormat(general, contraction, cache.target()))
    if (auto packed = tryPack(cache, kernel, product, *narrow, frame, true))
      return std::move(*packed);
  return *tryPack(cache, kernel, product, general, frame, false);
}

} // namespace postfuse::cpu
