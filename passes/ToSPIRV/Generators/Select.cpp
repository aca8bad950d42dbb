// A sort of which only the first few places are stored, or of a short line. A
// workgroup streams a part of a line past the best elements so far, which it
// keeps in shared memory. Those that beat the last of them are appended, and
// when there are enough, a bitonic network sorts the list and it is cut back.
// In a final round the best of all parts are streamed in the same way.

#include "Core/Plan/AxisKernel.h"
#include "ToSPIRV/Emitter/Part.h"
#include "ToSPIRV/Emitter/View.h"
#include "ToSPIRV/Emitter/Words.h"
#include "ToSPIRV/Generators/Generators.h"

#include <algorithm>
#include <bit>

namespace postfuse::shader {
namespace {

enum : uint8_t { Lines, Loaded, Stored };

/// The elements that an invocation takes in a step.
constexpr unsigned ownLength = 2;
/// The list has room for so many, and for those of one step.
constexpr int64_t mostKept = int64_t(ownLength) * portableInvocations;
/// With these, even a sort in each step stays within Split::loopLimit.
constexpr int64_t mostParts = 256, longestPart = 1 << 16;

/// An element with its place in the line, which is negative if there is none.
struct Entry {
  Value precedes(const Entry &other) const {
    return (key < other.key) | (equal(key, other.key) & (place < other.place));
  }

  Value key;
  Value place;
};

class SelectShader {
public:
  SelectShader(Shader &shader, const Kernel &kernel)
      : shader(shader), length(kernel.loops[LoadLoop]),
        space(shader, kernel,
              {{InnerLoop, OuterLoop}, {LoadLoop}, {StoreLoop}}),
        input(space, kernel.loads.front()),
        output(space, kernel.stores.front().access),
        kind(kindOf(carrierOf(input.type))),
        invocations(powerOfTwoFor(ceilDiv(typical(length), ownLength), 32,
                                  portableInvocations)),
        step(invocations * ownLength),
        saved(roundUp(kernel.loops[StoreLoop].isConstant()
                          ? kernel.loops[StoreLoop].constant()
                          : mostKept,
                      2)),
        capacity(std::bit_ceil<uint64_t>(step + std::min(2 * saved, mostKept))),
        keys(shader, capacity * wordsOf(kind)), places(shader, capacity),
        counter(shader, 1),
        wanted(resizeSigned(shader.index(kernel.loops[StoreLoop]), Kind::I32)) {
  }

  void generate() {
    // A part takes a few steps, and saves only a fraction of its elements.
    constexpr int64_t leastSteps = 4, leastShrinkage = 8;
    shader.variant.name = "select";
    shader.variant.split = {
        .extent = length,
        .leastLength = std::max(leastSteps * step, leastShrinkage * saved),
        .mostLength = longestPart,
        .groupsWanted = mostParts,
        .mostPartsInLoopLimit = mostParts,
        .scratchBytesPerGroup =
            saved * (wordsOf(kind) + 1) * int64_t(sizeof(uint32_t))};
    space.launch(invocations, {{Lines, 1}}, [&](const Point &corner) {
      line = corner;
      generatePart(Part(shader, length));
    });
  }

private:
  void generatePart(const Part &part) {
    Value begin = resizeSigned(part.begin, Kind::I32);
    Value total =
        select(part.walks(0), resizeSigned(part.end, Kind::I32) - begin,
               part.saved(0) * wanted);
    auto fetch = [&](const Value &number) {
      Value exists = number < total, safe = select(exists, number, 0);
      Pointer key = shader.variable(shader.number(kind, 0));
      Pointer place = shader.variable(begin + safe);
      shader.when(
          part.walks(0),
          [&] { key.store(input.load(pointAt(begin + safe), {Lines})[0]); },
          [&] {
            key.store(savedKey(part, safe / wanted, safe % wanted).load());
            place.store(savedPlace(part, safe / wanted, safe % wanted).load());
          });
      return Entry{key.load(), select(exists, place.load(), -1)};
    };
    Value kept = stream(total, fetch);

    shader.loop(shader.invocation(), wanted, invocations,
                [&](const Value &rank) {
                  Entry entry = read(rank);
                  auto save = [&] {
                    savedKey(part, part.number, rank).store(entry.key);
                    savedPlace(part, part.number, rank)
                        .store(select(rank < kept, entry.place, -1));
                  };
                  shader.when(part.saves(0), save, [&] {
                    shader.when(rank < kept, [&] {
                      output.store(pointAt(rank), {Lines},
                                   {resizeSigned(entry.place, Kind::I64)});
                    });
                  });
                });
  }

  Point pointAt(const Value &place) const {
    Point point = line;
    point[Loaded] =
        point[Stored] = {resizeSigned(place, line[Lines].index.kind())};
    return point;
  }
  Pointer savedKey(const Part &part, const Value &other,
                   const Value &rank) const {
    return part.scratch(other, rank * wordsOf(kind) + saved, kind);
  }
  Pointer savedPlace(const Part &part, const Value &other,
                     const Value &rank) const {
    return part.scratch(other, rank, Kind::I32);
  }

  Entry read(const Value &slot) const {
    return {keys.readScalar(slot * wordsOf(kind), kind),
            places.readScalar(slot, Kind::I32)};
  }
  void write(const Value &slot, const Entry &entry) const {
    keys.writeScalar(slot * wordsOf(kind), entry.key);
    places.writeScalar(slot, entry.place);
  }

  /// Leaves the best of `total` entries in order, and gives their count.
  Value stream(const Value &total,
               const std::function<Entry(const Value &)> &fetch) const {
    Pointer count = counter.word(shader.i32(0));
    Pointer kept = shader.variable(shader.i32(0));
    Pointer lastKey = shader.variable(shader.number(kind, 0));
    Pointer lastPlace = shader.variable(shader.i32(0));
    auto restart = [&] {
      shader.when(equal(shader.invocation(), 0),
                  [&] { count.store(kept.load()); });
      shader.barrier();
    };
    restart();
    shader.loop(shader.i32(0), total, step, [&](const Value &first) {
      std::array<Entry, ownLength> entries;
      for (unsigned number = 0; number < ownLength; ++number)
        entries[number] =
            fetch(first + shader.invocation() + number * invocations);
      Value isFull = (shader.i32(0) < wanted) & equal(kept.load(), wanted);
      Entry last{lastKey.load(), lastPlace.load()};
      for (const Entry &entry : entries)
        shader.when(
            (shader.i32(0) <= entry.place) & ((!isFull) | entry.precedes(last)),
            [&] { write(count.update("AtomicIAdd", shader.i32(1)), entry); });
      shader.barrier();
      Value found = count.load();
      shader.barrier();
      Value isDue = (shader.i32(std::min(2 * saved, mostKept)) < found) |
                    (total <= first + step);
      shader.when(isDue, [&] {
        sort(found);
        kept.store(select(found < wanted, found, wanted));
        Entry worst = read(select(wanted < 1, shader.i32(0), wanted - 1));
        lastKey.store(worst.key);
        lastPlace.store(worst.place);
        restart();
      });
    });
    return kept.load();
  }

  /// Each exchange of this form of the network puts the lesser first. So the
  /// slots from `count` on, as if they held the greatest, take no part.
  void sort(const Value &count) const {
    Value last = select(count < 1, shader.i32(0), count - 1);
    Value levels = shader.apply("GL.FindUMsb", Kind::I32, {last}) + 1;
    shader.loop(shader.i32(0), levels, 1, [&](const Value &level) {
      shader.loop(shader.i32(0), level + 1, 1, [&](const Value &stage) {
        Value half = shader.i32(1) << (level - stage);
        Value distance = select(equal(stage, 0), half * 2 - 1, half);
        for (int64_t first = 0; first < capacity / 2; first += invocations) {
          Value pair = shader.invocation() + first;
          Value low = pair * 2 - (pair & (half - 1)), high = low ^ distance;
          shader.when(high < count, [&] { order(low, high); });
        }
        shader.barrier();
      });
    });
  }

  void order(const Value &low, const Value &high) const {
    Entry first = read(low), second = read(high);
    shader.when(second.precedes(first), [&] {
      write(low, second);
      write(high, first);
    });
  }

  Shader &shader;
  Size length;
  Space space;
  View input, output;
  Kind kind;
  unsigned invocations, step;
  /// The entries of a part in scratch memory, and the slots of the list.
  int64_t saved, capacity;
  SharedWords keys, places, counter;
  /// The places that are stored.
  Value wanted;
  Point line;
};

} // namespace

Generators selectGenerators(const Kernel &kernel) {
  constexpr int64_t longestLine = mostParts * longestPart;
  const Size &length = kernel.loops[LoadLoop], &kept = kernel.loops[StoreLoop];
  if ((kept.isConstant() && (kept == 0 || kept.constant() > mostKept)) ||
      (length.isConstant() && length.constant() > longestLine))
    return {};
  return {[&](Shader &shader) {
    shader.assumeAtMost(kept, mostKept);
    shader.assumeAtMost(length, longestLine);
    SelectShader(shader, kernel).generate();
  }};
}

} // namespace postfuse::shader
