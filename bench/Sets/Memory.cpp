#include "Core/Error.h"
#include "Reports/Format.h"
#include "Sets/Layers.h"
#include "Sets/Sets.h"
#include "Sides/Postfuse.h"

#include <algorithm>
#include <malloc.h>

namespace postfuse::bench {

namespace {

/// What a layer may hold for each thread, besides its weights.
constexpr int64_t allowancePerThread = 2 << 20;

/// Counts the bytes that have been allocated, and not freed, since it was made.
class HeapMeter {
public:
  // A block in a mapping of its own would count with its alignment gap.
  HeapMeter() { mallopt(M_MMAP_MAX, 0); }
  HeapMeter(const HeapMeter &) = delete;
  HeapMeter &operator=(const HeapMeter &) = delete;
  ~HeapMeter() { mallopt(M_MMAP_MAX, defaultMappingLimit); }

  double bytes() const { return inUse() - start; }

private:
  static constexpr int defaultMappingLimit = 65536;

  static double inUse() {
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
  }

  double start = inUse();
};

Figure exactly(double bytes) { return {bytes, bytes}; }

void measureOurs(const Layer &layer, const Machine &machine, Row &row) {
  Graph graph = layer.graph();
  SharedModule module = compile(graph.text);
  Expectation expectation = layer.expectation();

  HeapMeter heap;
  BoundGraph bound(*module, graph, machine);
  double packed = heap.bytes();
  if (auto fault = expectation.findFault([&] { bound.run(); }))
    fail(*fault);
  row.ours = exactly(heap.bytes());
  row.note = formatBytes(packed) + " packed, " +
             formatBytes((row.ours->least - packed) / machine.threads) +
             " a thread";
}

void measurePeer(const Layer &layer, const Machine &machine, Row &row) {
  Peer peer = onednn::run(layer, machine, onednn::Admit::Tuned);
  row.peerName = peer.absence;
  if (peer.ways.empty())
    return;
  auto least = std::ranges::min_element(peer.ways, {}, &Contender::heldBytes);
  row.peerName = least->name;
  row.peer = exactly(least->heldBytes);
}

void add(Session &session, const LayerRecipe &recipe) {
  session.addRow({recipe.name()}, [&](Row &row) {
    Layer layer = recipe.make();
    const Machine &machine = session.machine();
    measureOurs(layer, machine, row);
    measurePeer(layer, machine, row);
    int64_t weights =
        layer.weights.bytes() + (layer.scales ? layer.scales->bytes() : 0);
    row.yardstick = exactly(weights + allowancePerThread * machine.threads);
  });
}

void addRows(Session &session) {
  for (const Precision &precision :
       {f32Precision, bf16Precision, int8Precision, int4Precision})
    for (const Extents &extents :
         {Extents{1, 4096, 4096}, {128, 3072, 768}, {1024, 1024, 1024}})
      add(session, {extents, precision, relu});
}

} // namespace

const Set memorySet = {
    .name = "memory",
    .description = "bytes held beyond the tensors; the budget is the weights "
                   "and 2 MiB a thread",
    .yardstick = {.label = "x budget", .isCost = true},
    .addRows = addRows,
    .countsBytes = true};

} // namespace postfuse::bench
