#include "Core/Support/Error.h"
#include "Reports/Format.h"
#include "Sets/Layers.h"
#include "Sets/Sets.h"
#include "Sides/Postfuse.h"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <malloc.h>
#include <sstream>

namespace postfuse::bench {

namespace {

/// What a layer may hold for each thread, besides its weights.
constexpr int64_t allowancePerThread = 2 << 20;

/// The resident bytes of mappings that have no name: large blocks, generated
/// code and the stacks of threads.
double mappedBytes() {
  std::ifstream mappings("/proc/self/smaps");
  double bytes = 0;
  bool isNameless = false;
  for (std::string line; std::getline(mappings, line);) {
    std::istringstream text(line);
    std::vector<std::string> words(std::istream_iterator<std::string>{text},
                                   {});
    // A heading has addresses, access, offset, device, inode and any name.
    if (!words.front().ends_with(':'))
      isNameless = words.size() == 5;
    else if (isNameless && words.front() == "Rss:")
      bytes += std::stod(words[1]) * 1024;
  }
  return bytes;
}

/// Counts the bytes that have been allocated, and not freed, since it was made.
class MemoryMeter {
public:
  // One of malloc's own mappings would be counted twice.
  MemoryMeter() { mallopt(M_MMAP_MAX, 0); }
  MemoryMeter(const MemoryMeter &) = delete;
  MemoryMeter &operator=(const MemoryMeter &) = delete;
  ~MemoryMeter() { mallopt(M_MMAP_MAX, defaultMappingLimit); }

  double bytes() const { return inUse() - start; }

private:
  static constexpr int defaultMappingLimit = 65536;

  static double inUse() { return mallinfo2().uordblks + mappedBytes(); }

  double start = inUse();
};

Figure exactly(double bytes) { return {bytes, bytes}; }

void measureOurs(const Layer &layer, const Machine &machine, Row &row) {
  Graph graph = layer.graph();
  SharedModule module = compile(graph.text);
  Expectation expectation = layer.expectation();

  // This fills the output, whose pages would else arrive during the count.
  expectation.findFault([] {});
  MemoryMeter meter;
  BoundGraph bound(*module, graph, machine);
  double packed = meter.bytes();
  if (packed < 0.9 * layer.weights.bytes())
    fail("expected to find the packed weights, got ", formatBytes(packed));
  if (auto fault = expectation.findFault([&] { bound.run(); }))
    fail(*fault);
  row.ours = exactly(meter.bytes());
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
