// Scans, scatters and sorts (see AxisKernel.h), each in several rounds. In a
// scan or a scatter an invocation walks one line in order, a piece in each
// round. A sort merges runs that double in each round, with an invocation for
// each element.

#include "Core/Plan/AxisKernel.h"
#include "ToSPIRV/Emitter/View.h"
#include "ToSPIRV/Generators/Generators.h"
#include "ToSPIRV/Generators/Monoid.h"

namespace postfuse::shader {
namespace {

class LineWriter {
  enum : uint8_t { Lines, Loaded, Stored };
  /// Bounds the iterations of a loop, and the terms of one float accumulator.
  static constexpr int64_t pieceLength = 2048;
  static constexpr unsigned invocations = 64;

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
  return {[&](Shader &shader) {
    LineWriter writer(shader, kernel);
    if (kernel.kind() == Kernel::Kind::Scan)
      writer.scan();
    else if (kernel.kind() == Kernel::Kind::Scatter)
      writer.scatter();
    else
      writer.sort();
  }};
}

} // namespace postfuse::shader
