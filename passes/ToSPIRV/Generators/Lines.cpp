// Scans, scatters and sorts (see AxisKernel.h), each in several rounds.
//
// In a scan or a scatter of many short lines, an invocation walks one line in
// order, a piece in each round. Long lines are scanned by whole workgroups, and
// scattered with an invocation for each update, or for each element if updates
// are combined. A sort merges runs that double in each round, with an
// invocation for each element.

#include "Core/Plan/AxisKernel.h"
#include "ToSPIRV/Emitter/Part.h"
#include "ToSPIRV/Emitter/View.h"
#include "ToSPIRV/Emitter/Words.h"
#include "ToSPIRV/Generators/Generators.h"
#include "ToSPIRV/Generators/Monoid.h"

namespace postfuse::shader {
namespace {

class LineWriter {
  enum : uint8_t { Lines, Loaded, Stored };
  /// Bounds the iterations of a loop, and the terms of one float accumulator.
  static constexpr int64_t pieceLength = 2048;
  static constexpr unsigned invocations = 64;
  /// The elements that an invocation scans by itself, and those of a tile.
  static constexpr unsigned ownLength = 8;
  static constexpr int64_t tileLength =
      int64_t(ownLength) * portableInvocations;

public:
  LineWriter(Shader &shader, const Kernel &kernel)
      : shader(shader), kernel(kernel),
        space(shader, kernel,
              {{InnerLoop, OuterLoop}, {LoadLoop}, {StoreLoop}}),
        input(space, kernel.loads.front()),
        output(space, kernel.stores.front().access),
        length(shader.index(kernel.loops[LoadLoop])),
        storedLength(shader.index(kernel.loops[StoreLoop])) {
    shader.variant.name = nameOf(*kernel.algorithm);
    if (std::optional<Primitive> reduction = reductionOf(*kernel.algorithm))
      monoid.emplace(Instruction{*reduction, carrierOf(input.type)});
  }

  void scan() {
    forEachPiece([&](const Value &begin, const Value &end) {
      Pointer before = shader.variable(monoid->identity(shader));
      shader.when(shader.index(0) < begin, [&] {
        before.store(monoid->encode(load(output, begin - 1)));
      });
      Pointer within = shader.variable(monoid->identity(shader));
      shader.loop(begin, end, 1, [&](const Value &place) {
        Value total =
            monoid->combine(within.load(), monoid->encode(load(input, place)));
        within.store(total);
        store(place, monoid->decode(monoid->combine(before.load(), total)));
      });
    });
  }

  /// A workgroup scans a part of a line, tile by tile. If there are several
  /// parts, a first round finds their totals.
  void scanInTiles() {
    constexpr int64_t groupsWanted = 1056, mostTiles = 1024;
    shader.variant.name += "_tiles";
    shader.variant.split = {.extent = kernel.loops[LoadLoop],
                            .leastLength = 2 * tileLength,
                            .mostLength = mostTiles * tileLength,
                            .groupsWanted = groupsWanted,
                            .mostPartsInLoopLimit = Split::loopLimit,
                            .scratchBytesPerGroup = sizeof(int64_t),
                            .passes = 2,
                            .hasFinalRound = false};
    space.launch(portableInvocations, {{Lines, 1}}, [&](const Point &corner) {
      line = corner;
      Part part(shader, kernel.loops[LoadLoop]);
      Value identity = monoid->identity(shader);
      SharedWords shared(shader, int64_t(2) * portableInvocations *
                                     wordsOf(identity.kind()));
      Pointer carry = shader.variable(identity);
      auto totalOf = [&](const Value &other) {
        return part.scratch(other, shader.i32(0), identity.kind());
      };
      if (shader.variant.split)
        shader.when(shader.i32(0) < part.saved(0), [&] {
          shader.loop(shader.invocation(), part.number, portableInvocations,
                      [&](const Value &other) {
                        carry.store(monoid->combine(carry.load(),
                                                    totalOf(other).load()));
                      });
          carry.store(scanWorkgroup(shared, carry.load()).total);
        });
      shader.loop(part.begin, part.end, tileLength, [&](const Value &first) {
        scanTile(shared, first, carry, part.walks(1));
      });
      shader.when(part.saves(0) & equal(shader.invocation(), 0),
                  [&] { totalOf(part.number).store(carry.load()); });
    });
  }

  /// The last update of an element wins. Those that aim at one clear its word
  /// of scratch memory, then raise it to their numbers, and then look who won.
  void scatterAtOnce() {
    enum : uint8_t { Clear, Claim, Write };
    shader.variant.name += "_at_once";
    shader.variant.rounds = {.extent = Write + 1,
                             .step = 1,
                             .scratchBytes = space.dimensions[Lines].extent *
                                             kernel.loops[StoreLoop] *
                                             sizeof(int32_t)};
    shader.assumeAtMost(kernel.loops[LoadLoop],
                        std::numeric_limits<int32_t>::max());
    View indices(space, kernel.loads.back());
    auto update = [&](const Value &own, const Value &index) {
      Value place = resizeSigned(index, length.kind());
      Value element = resizeUnsigned(line[Lines].index, Kind::Address) *
                          resizeUnsigned(storedLength, Kind::Address) +
                      resizeUnsigned(place, Kind::Address);
      Pointer winner =
          shader.at(shader.scratch() + element * sizeof(int32_t), Kind::I32);
      Value number = resizeSigned(own, Kind::I32), round = shader.round();
      shader.when(equal(round, Clear),
                  [&] { winner.update("AtomicAnd", shader.i32(0)); });
      shader.when(equal(round, Claim),
                  [&] { winner.update("AtomicSMax", number); });
      shader.when(equal(round, Write), [&] {
        shader.when(equal(winner.load(), number),
                    [&] { store(place, load(input, own)); });
      });
    };
    space.launch(invocations, {{Loaded, invocations}, {Lines, 1}},
                 [&](const Point &corner) {
                   line = corner;
                   Value own = corner[Loaded].index + shader.invocation();
                   shader.when(own < length, [&] {
                     Value index = load(indices, own);
                     shader.when((!(index < 0)) & (index < storedLength),
                                 [&] { update(own, index); });
                   });
                 });
  }

  /// An invocation owns one element, and combines its updates in their order. A
  /// workgroup reads all updates of the line, a tile at a time, and sets a bit
  /// for each in the mask of its owner, the first update's being the highest.
  void scatterByOwners() {
    constexpr int64_t tile = portableInvocations, maskWords = tile / wordBits;
    // Even if one owner gets all updates, it stays within Split::loopLimit.
    constexpr int64_t roundLength = 1 << 15;
    shader.variant.name += "_by_owners";
    shader.variant.rounds = {kernel.loops[LoadLoop], roundLength};
    space.launch(tile, {{Stored, tile}, {Lines, 1}}, [&](const Point &corner) {
      line = corner;
      const Value &own = shader.invocation();
      Value place = corner[Stored].index + own, exists = place < storedLength;
      Pointer total = shader.variable(
          monoid->encode(load(output, select(exists, place, 0))));
      Pointer isChanged = shader.variable(shader.boolean(false));
      Kind kind = total.type.kind;
      SharedWords masks(shader, maskWords * tile);
      SharedWords updates(shader, tile * wordsOf(kind));
      for (int64_t word = 0; word < maskWords; ++word)
        masks.write(own + word * tile, {shader.i32(0)});

      auto take = [&](int64_t word, const Value &mask) {
        masks.write(own + word * tile, {shader.i32(0)});
        isChanged.store(shader.boolean(true));
        Pointer rest = shader.variable(mask);
        Value count = shader.apply("BitCount", Kind::I32, {mask});
        shader.loop(shader.i32(0), count, 1, [&](const Value &) {
          Value bits = rest.load();
          Value bit = shader.apply("GL.FindUMsb", Kind::I32, {bits});
          rest.store(bits ^ shader.i32(1) << bit);
          Value number = shader.i32((word + 1) * wordBits - 1) - bit;
          total.store(monoid->combine(
              total.load(), updates.readScalar(number * wordsOf(kind), kind)));
        });
      };

      Value begin = shader.index(roundLength) * shader.round();
      Value end = atMostLength(begin + roundLength);
      View indices(space, kernel.loads.back());
      auto fetch = [&](const Value &first) {
        Value number = select(first + own < end, first + own, begin);
        return Values{load(indices, number), load(input, number)};
      };
      shader.when(begin < end, [&] {
        // The next tile loads while this one is combined.
        std::vector<Pointer> fetched;
        for (const Value &value : fetch(begin))
          fetched.push_back(shader.variable(value));
        shader.loop(begin, end, tile, [&](const Value &first) {
          Values arrived = loadAll(fetched);
          storeAll(fetched, fetch(first + tile));
          Value owner =
              resizeSigned(arrived[0], Kind::I64) - corner[Stored].index;
          shader.barrier();
          shader.when(
              (first + own < end) & (!(owner < 0)) & (owner < tile), [&] {
                updates.writeScalar(own * wordsOf(kind),
                                    monoid->encode(arrived[1]));
                masks
                    .word(own / wordBits * tile +
                          resizeSigned(owner, Kind::I32))
                    .update("AtomicOr", shader.i32(1) << ((own % wordBits) ^
                                                          (wordBits - 1)));
              });
          shader.barrier();
          Values mask;
          for (int64_t word = 0; word < maskWords; ++word)
            mask.push_back(masks.word(own + word * tile).load());
          for (int64_t word = 0; word < maskWords; ++word)
            shader.when(!equal(mask[word], 0), [&] { take(word, mask[word]); });
        });
      });
      shader.when(exists & isChanged.load(),
                  [&] { store(place, monoid->decode(total.load())); });
    });
  }

  void scatter() {
    View indices(space, kernel.loads.back());
    forEachPiece([&](const Value &begin, const Value &end) {
      shader.loop(begin, end, 1, [&](const Value &number) {
        Value index = load(indices, number);
        shader.when((!(index < 0)) & (index < storedLength), [&] {
          Value place = resizeSigned(index, length.kind());
          Value update = load(input, number);
          if (monoid)
            update = monoid->decode(monoid->combine(
                monoid->encode(load(output, place)), monoid->encode(update)));
          store(place, update);
        });
      });
    });
  }

  /// Each element finds its rank in the run that its own is merged with. The
  /// scratch memory holds the places of each line twice over, and the rounds go
  /// back and forth between the two.
  void sort() {
    shader.variant.rounds = {.extent = kernel.loops[LoadLoop],
                             .scratchBytes = space.dimensions[Lines].extent *
                                             kernel.loops[LoadLoop] *
                                             (2 * sizeof(int64_t))};
    space.launch(invocations, {{Loaded, invocations}, {Lines, 1}},
                 [&](const Point &corner) {
                   line = corner;
                   Value own = corner[Loaded].index + shader.invocation();
                   shader.when(own < length, [&] { merge(own); });
                 });
  }

private:
  Point pointAt(const Value &place) const {
    Point point = line;
    point[Loaded] = point[Stored] = {place};
    return point;
  }
  Value load(const View &view, const Value &place) const {
    return view.load(pointAt(place), {Lines}).front();
  }
  void store(const Value &place, const Value &element) const {
    output.store(pointAt(place), {Lines}, {element});
  }
  Value atMostLength(const Value &place) const {
    return select(place < length, place, length);
  }

  void
  forEachPiece(const std::function<void(const Value &, const Value &)> &body) {
    shader.variant.rounds = {kernel.loops[LoadLoop], pieceLength};
    space.launch(invocations, {{Lines, invocations}}, [&](const Point &corner) {
      line = corner.moved(Lines, shader.invocation());
      Value begin = shader.index(pieceLength) * shader.round();
      shader.when(space.contains(line, Lines),
                  [&] { body(begin, atMostLength(begin + pieceLength)); });
    });
  }

  struct Prefix {
    /// Of the invocations before this one, and of all.
    Value before;
    Value total;
  };

  /// The distance doubles in each step, which goes from one half of `shared` to
  /// the other.
  Prefix scanWorkgroup(const SharedWords &shared, Value value) const {
    Kind kind = value.kind();
    const Value &own = shader.invocation();
    unsigned half = 0;
    auto slot = [&](const Value &invocation) {
      return (invocation + half * portableInvocations) * wordsOf(kind);
    };
    auto earlier = [&](unsigned distance) {
      Value exists = shader.i32(distance) <= own;
      return select(
          exists,
          shared.readScalar(slot(select(exists, own - distance, 0)), kind),
          monoid->identity(shader));
    };
    for (unsigned distance = 1;; distance *= 2, half ^= 1) {
      shared.writeScalar(slot(own), value);
      shader.barrier();
      if (distance == portableInvocations)
        break;
      value = monoid->combine(earlier(distance), value);
    }
    Prefix prefix{
        earlier(1),
        shared.readScalar(slot(shader.i32(portableInvocations - 1)), kind)};
    shader.barrier();
    return prefix;
  }

  void scanTile(const SharedWords &shared, const Value &first,
                const Pointer &carry, const Value &stores) const {
    Point point = line;
    point[Loaded] = space.inTile(
        Loaded, first + shader.invocation() * ownLength, tileLength);
    point[Stored] = point[Loaded];
    Values totals;
    for (const Value &element : input.load(point, {Loaded, ownLength})) {
      Value term =
          select(space.contains(point.moved(Loaded, totals.size()), Loaded),
                 monoid->encode(element), monoid->identity(shader));
      totals.push_back(totals.empty() ? term
                                      : monoid->combine(totals.back(), term));
    }
    Prefix prefix = scanWorkgroup(shared, totals.back());
    Value before = monoid->combine(carry.load(), prefix.before);
    carry.store(monoid->combine(carry.load(), prefix.total));
    for (Value &total : totals)
      total = monoid->decode(monoid->combine(before, total));
    shader.when(stores,
                [&] { output.store(point, {Stored, ownLength}, totals); });
  }

  Pointer scratchAt(const Value &round, const Value &position) {
    Value element =
        resizeUnsigned(line[Lines].index * length + position, Kind::Address);
    return shader.at(shader.scratch() +
                         (element * 2 + (round & 1)) * sizeof(int64_t),
                     Kind::I64);
  }

  void merge(const Value &own) {
    Value round = shader.round();
    auto placeAt = [&](const Value &position) {
      return select(
          equal(round, 0), position,
          resizeSigned(scratchAt(round, position).load(), own.kind()));
    };
    Value place = placeAt(own), key = load(input, place);
    Value run = shader.index(1) << resizeSigned(round, own.kind());
    Value start = own - (own & (run - 1)), other = start ^ run;
    Value isSecond = other < start;

    Pointer low = shader.variable(atMostLength(other));
    Value rest = length - atMostLength(other);
    Pointer high = shader.variable(low.load() + select(run < rest, run, rest));
    shader.loop(shader.i32(0), round + 1, 1, [&](const Value &) {
      Value from = low.load(), to = high.load();
      shader.when(from < to, [&] {
        Value middle = from + ((to - from) >> 1);
        Value rival = load(input, placeAt(middle));
        Value comesFirst = (rival < key) | (isSecond & equal(rival, key));
        low.store(select(comesFirst, middle + 1, from));
        high.store(select(comesFirst, to, middle));
      });
    });

    Value rank = select(isSecond, other, start) + (own - start) +
                 (low.load() - atMostLength(other));
    Value wide = resizeSigned(place, Kind::I64);
    shader.when(
        run < length - run, [&] { scratchAt(round + 1, rank).store(wide); },
        [&] { shader.when(rank < storedLength, [&] { store(rank, wide); }); });
  }

  Shader &shader;
  const Kernel &kernel;
  Space space;
  View input, output;
  Value length, storedLength;
  std::optional<Monoid> monoid;
  Point line;
};

} // namespace

Generators lineGenerators(const Kernel &kernel) {
  // From this length on, a line is worth a workgroup. But neighbouring lines
  // that are many fill a device, and are read together.
  constexpr int64_t longLine = 256, manyLines = 8192;
  int64_t neighbours = typical(kernel.loops[InnerLoop]);
  bool isLong =
      typical(kernel.loops[LoadLoop]) >= longLine &&
      (neighbours == 1 ||
       neighbours <
           manyLines / std::max<int64_t>(typical(kernel.loops[OuterLoop]), 1));
  if (isLong && kernel.kind() == Kernel::Kind::Scan)
    return {[&](Shader &shader) { LineWriter(shader, kernel).scanInTiles(); }};
  if (isLong && kernel.algorithm == AxisAlgorithm::Scatter)
    return {
        [&](Shader &shader) { LineWriter(shader, kernel).scatterAtOnce(); }};
  Generators generators;
  if (kernel.kind() == Kernel::Kind::Sort)
    generators = selectGenerators(kernel);
  // With more elements, their owners take longer to read all the indices.
  constexpr int64_t mostOwners = 1 << 24;
  Size elements = kernel.loops[OuterLoop] * kernel.loops[InnerLoop] *
                  kernel.loops[StoreLoop];
  if (isLong && kernel.kind() == Kernel::Kind::Scatter &&
      (!elements.isConstant() || elements.constant() <= mostOwners))
    generators.emplace_back([&kernel, elements](Shader &shader) {
      shader.assumeAtMost(elements, int64_t{mostOwners});
      LineWriter(shader, kernel).scatterByOwners();
    });
  generators.emplace_back([&](Shader &shader) {
    LineWriter writer(shader, kernel);
    if (kernel.kind() == Kernel::Kind::Scan)
      writer.scan();
    else if (kernel.kind() == Kernel::Kind::Scatter)
      writer.scatter();
    else
      writer.sort();
  });
  return generators;
}

} // namespace postfuse::shader
