// A map walks through memory in the order of its main store. Where a load lies
// in another order, it works in tiles: the load is read along its own order
// into shared memory, and taken out again along the store's.

#include "ToSPIRV/Emitter/Emitter.h"
#include "ToSPIRV/Emitter/Sweep.h"
#include "ToSPIRV/Emitter/Words.h"
#include "ToSPIRV/Generators/Generators.h"

#include <algorithm>
#include <bit>

namespace postfuse::shader {
namespace {

/// The dimensions in which the main store and the transposed loads are
/// contiguous.
enum : unsigned { Written, Read };

/// A tile's side, and the invocations that transpose it. An H100 hides the wait
/// for memory with many small tiles: those of 64x64 took up to half as long
/// again.
constexpr unsigned tileSide = 32;
constexpr unsigned tileInvocations = 128;
/// Up to this many interleaved streams are read faster without a tile.
constexpr int64_t fewStreams = 4;
constexpr size_t mostTransposedLoads = 4;

Loops inStoreOrder(const Kernel &kernel) {
  const Access *store = mainStore(kernel);
  return store ? inMemoryOrder(kernel, keptLoops(kernel), store->map)
               : keptLoops(kernel);
}

/// How a kernel is tiled in order to transpose some of its loads.
struct Transposition {
  Loops written;
  Loops read;
  /// Load instructions.
  std::vector<ValueId> loads;
};

std::optional<Transposition> findTransposition(const Kernel &kernel) {
  Loops order = inStoreOrder(kernel);
  auto accessOf = [&](ValueId id) -> const Access & {
    return kernel.loads[kernel.program[id].immediate];
  };
  auto innermost = [&](ValueId id) {
    return innermostLoop(kernel, accessOf(id).map);
  };

  Transposition transposition;
  for (ValueId id = 0; id < kernel.program.size(); ++id)
    if (kernel.program[id].primitive == Primitive::Load &&
        accessOf(id).buffer != Access::noBuffer && innermost(id) &&
        innermost(id) != order.front() && accessOf(id).map.uses(order.front()))
      transposition.loads.push_back(id);
  if (transposition.loads.empty())
    return std::nullopt;
  std::ranges::sort(transposition.loads, {}, [&](ValueId id) {
    return std::pair(-trafficOf(kernel, accessOf(id)), id);
  });
  ValueId leader = transposition.loads.front();
  std::erase_if(transposition.loads,
                [&](ValueId id) { return innermost(id) != innermost(leader); });
  transposition.loads.resize(
      std::min(transposition.loads.size(), mostTransposedLoads));

  // Over two sides at least, so that a last tile that sticks out wastes little.
  auto rest = order.begin();
  while (*rest != innermost(leader) &&
         typical(extentOf(kernel, transposition.written)) < 2 * tileSide)
    transposition.written.push_back(*rest++);
  if (typical(extentOf(kernel, transposition.written)) <= fewStreams)
    return std::nullopt;
  transposition.read =
      inMemoryOrder(kernel, {rest, order.end()}, accessOf(leader).map);
  return transposition;
}

void generateFlat(const Kernel &kernel, Shader &shader) {
  // Enough loads in flight to saturate an H100's memory.
  constexpr unsigned runsPerInvocation = 2;
  shader.variant.name = "map";
  Space space(shader, kernel, {inStoreOrder(kernel)});
  Emitter emitter(space);
  Run run = emitter.chooseRun(Written);
  unsigned batch = emitter.chooseBatch(
      run, std::max<unsigned>(run.count, wordsPerAccess) * runsPerInvocation);
  Sweep sweep{.run = run, .length = portableInvocations * batch * run.count};

  space.launch(portableInvocations, {{Written, sweep.length}},
               [&](const Point &corner) {
                 Results results;
                 emitter.store(sweep.points(corner, sweep.positions(shader)),
                               run, kernel.stores, results);
               });
}

/// One load's tile in shared memory.
class TransposedTile {
public:
  TransposedTile(Shader &shader, Kind kind, unsigned written, unsigned read)
      : kind(kind), pitch(written + 1),
        words(shader, int64_t(pitch) * read * wordsOf(kind)) {}

  void put(const Value &written, const Value &read, const Value &value) const {
    words.writeScalar(offsetOf(written, read), value);
  }

  Value get(const Value &written, const Value &read) const {
    return words.readScalar(offsetOf(written, read), kind);
  }

private:
  Value offsetOf(const Value &written, const Value &read) const {
    return (read * pitch + written) * wordsOf(kind);
  }

  Kind kind;
  /// Odd, so that both directions spread over the banks.
  unsigned pitch;
  SharedWords words;
};

/// Reads a tile of `view` along its own order.
void fill(Shader &shader, const TransposedTile &tile, const View &view,
          const Point &corner, unsigned written, unsigned read) {
  constexpr unsigned elementsInFlight = 32;
  Run run{Read, std::min(view.contiguousCount(Read), read)};
  Sweep sweep{.run = run, .length = read, .across = Written, .lines = written};
  sweep.visit(shader, elementsInFlight / run.count, [&](auto positions) {
    std::vector<Values> runs;
    for (const Point &point : sweep.points(corner, positions))
      runs.push_back(view.load(point, run));
    for (size_t number = 0; number < runs.size(); ++number)
      for (unsigned lane = 0; lane < run.count; ++lane)
        tile.put(positions[number].line, positions[number].offset + lane,
                 runs[number][lane]);
  });
}

void generateTransposed(const Kernel &kernel,
                        const Transposition &transposition, Shader &shader) {
  Space space(shader, kernel, {transposition.written, transposition.read});
  Emitter emitter(space);
  unsigned wordsPerIndex = 0;
  for (ValueId id : transposition.loads)
    wordsPerIndex += wordsOf(kindOf(kernel.program[id].type));
  // Half of the shared memory is left for the padding.
  constexpr unsigned mostWords = portableSharedBytes / 2 / sizeof(uint32_t);
  unsigned area =
      std::min(tileSide * tileSide, std::bit_floor(mostWords / wordsPerIndex));
  auto sideFor = [&](unsigned dimension, unsigned most) {
    return powerOfTwoFor(typical(space.dimensions[dimension].extent), 1, most);
  };
  // Where one side is short, the other makes up for it.
  unsigned written = sideFor(Written, area / sideFor(Read, tileSide));
  unsigned read = sideFor(Read, area / written);
  shader.variant.name = variantName("transpose", {written, read});

  Run run = emitter.chooseRun(Written);
  run.count = std::min(run.count, written);
  Sweep sweep{.run = run, .length = written, .across = Read, .lines = read};
  space.launch(
      tileInvocations, {{Written, written}, {Read, read}},
      [&](const Point &corner) {
        std::map<ValueId, TransposedTile> tiles;
        for (ValueId id : transposition.loads) {
          const Instruction &load = kernel.program[id];
          TransposedTile tile(shader, kindOf(load.type), written, read);
          fill(shader, tile, emitter.load(load.immediate), corner, written,
               read);
          tiles.emplace(id, tile);
        }
        shader.barrier();

        unsigned batch = emitter.chooseBatch(run, area / shader.invocations());
        sweep.visit(shader, batch, [&](auto positions) {
          Results results;
          for (const auto &[id, tile] : tiles) {
            for (const Sweep::Position &position : positions) {
              Values &lanes = results[id].emplace_back();
              for (unsigned lane = 0; lane < run.count; ++lane)
                lanes.push_back(
                    tile.get(position.offset + lane, position.line));
            }
          }
          emitter.store(sweep.points(corner, positions), run, kernel.stores,
                        results);
        });
      });
}

} // namespace

Generators mapGenerators(const Kernel &kernel) {
  return {[&kernel](Shader &shader) {
    if (std::optional<Transposition> transposition = findTransposition(kernel))
      generateTransposed(kernel, *transposition, shader);
    else
      generateFlat(kernel, shader);
  }};
}

} // namespace postfuse::shader
