#include "X86/PackedWeights.h"

#include "X86/PanelPacker.h"
#include "X86/Parallel.h"

namespace postfuse::x86 {

PackedWeights::PackedWeights(CodeCache &cache, const Kernel &kernel,
                             std::byte *const *buffers, Workers &workers) {
  const Product product(kernel);
  const int64_t depth = product.depth.extent;
  panelFormat =
      PanelFormat::choose(*kernel.contraction, product, cache.target());
  panelCount = repeatsColumns(product)
                   ? 1
                   : ceilDiv(product.columns.extent, panelFormat.columns);

  ScratchLayout parts;
  parts.reserve(panelFormat.unitBytes(depth));
  parametersOffset = parts.reserve(panelFormat.parameterBytes(depth)).offset;
  sumsOffset = parts.reserve<int32_t>(panelFormat.columns).offset;
  panelBytes = parts.bytes();
  const int64_t panels = product.batch.extent * panelCount;
  storage = AlignedMemory(panels * panelBytes);

  ScratchLayout layout;
  const PanelPacker packer(cache, layout, kernel, product, panelFormat);
  const AlignedMemory scratch(layout.bytes() * workers.count());
  runShares({buffers, scratch.data(), &workers},
            workersFor(storage.size(), workers.count()), layout.bytes(), panels,
            [&](int64_t begin, int64_t end, std::byte *own) {
              for (int64_t number = begin; number < end; ++number) {
                const int64_t batch = number / panelCount;
                const int64_t index = number % panelCount;
                packer.pack({buffers, nullptr, own}, batch,
                            index * panelFormat.columns, 0, depth,
                            panel(batch, index));
              }
            });
}

} // namespace postfuse::x86
