#include "Runtime/Cpu/Launch/PackedWeights.h"

#include "Runtime/Cpu/Launch/PanelPacker.h"
#include "Runtime/Cpu/Launch/Parallel.h"

#include <atomic>

namespace postfuse::cpu {

PackedWeights::PackedWeights(CodeCache &cache, const Kernel &kernel,
                             std::byte *const *buffers, Workers &workers) {
  const Contraction &contraction = *kernel.contraction;
  const Product product(kernel);
  batch = product.batchAxes;
  const PanelFormat general =
      PanelFormat::choose(contraction, product, cache.target());
  const Frame frame{buffers, nullptr, &workers};
  if (const auto narrow = general.narrowed(contraction, cache.target())) {
    panelFormat = *narrow;
    if (tryPack(cache, kernel, product, frame, true))
      return;
  }
  panelFormat = general;
  tryPack(cache, kernel, product, frame, false);
}

bool PackedWeights::tryPack(CodeCache &cache, const Kernel &kernel,
                            const Product &product, const Frame &frame,
                            bool onlyIfNarrow) {
  const int64_t depth = product.depth.extent;
  panelCount = repeatsColumns(product)
                   ? 1
                   : ceilDiv(product.columns.extent, panelFormat.columns);

  ScratchLayout parts;
  const size_t unitBytes = panelFormat.unitBytes(depth);
  parts.reserve(unitBytes);
  parametersOffset = parts.reserve(panelFormat.parameterBytes(depth)).offset;
  sumsOffset = parts.reserve<int32_t>(panelFormat.columns).offset;
  panelBytes = parts.bytes();
  const int64_t panels = product.batch.extent * panelCount;
  storage = {};
  storage = AlignedMemory(panels * panelBytes);

  ScratchLayout layout;
  const PanelPacker packer(cache, layout, kernel, product, panelFormat);
  const int available = frame.workers->count();
  const AlignedMemory scratch(layout.bytes() * available);
  std::atomic<bool> holds = true;
  runShares({frame.buffers, scratch.data(), frame.workers},
            workersFor(storage.size(), available), layout.bytes(), panels,
            [&](int64_t begin, int64_t end, std::byte *own) {
              for (int64_t number = begin; number < end && holds; ++number) {
                const int64_t matrix = number / panelCount;
                const int64_t index = number % panelCount;
                const Panel into = panel(matrix, index);
                packer.pack({frame.buffers, nullptr, own}, matrix,
                            index * panelFormat.columns, 0, depth, into);
                if (onlyIfNarrow &&
                    !panelFormat.isNarrow({into.units, unitBytes}))
                  holds = false;
              }
            });
  return holds;
}

} // namespace postfuse::cpu
