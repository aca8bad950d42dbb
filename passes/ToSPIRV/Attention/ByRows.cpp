// Attention for the few rows of a decode step, whose time goes into reading the
// keys and the values. A workgroup takes one row, and nothing is staged. Eight
// neighbouring invocations are a slot: they read a key or a value together, and
// keep an online softmax of their own. The slots are merged at the end.

#include "ToSPIRV/Attention/Spaces.h"
#include "ToSPIRV/Emitter/Words.h"
#include "ToSPIRV/Generators/Monoid.h"

#include <algorithm>
#include <bit>

namespace postfuse::shader {
namespace {

/// Their runs fill a line of the cache.
constexpr unsigned lanes = 8;
constexpr unsigned slots = portableInvocations / lanes;
/// The runs of keys and values that an invocation has on their way. On an
/// H200, 16 were no faster.
constexpr unsigned runsInFlight = 8;
/// Two for each multiprocessor of an H100.
constexpr int64_t groupsWanted = 264;

/// Keys with their values, weighted relative to a reference score.
struct Term {
  Value reference;
  /// The sum of the weights, and that of the weighted values.
  Value mass;
  Values sums;
};

/// One of the two factors that are streamed.
struct Streamed {
  /// A slot reads `length` elements along `dimension`.
  Streamed(const Space &space, ProductDimension dimension, int64_t length)
      : reader(space, factorOf(space.kernel, Column, ElementType::F32)),
        run{dimension,
            std::min<unsigned>(accessBits / bitWidth(reader.view().type),
                               powerOfTwoFor(ceilDiv(length, lanes), 1, 16))},
        runs(ceilDiv(length, lanes * run.count)) {}

  unsigned length() const { return runs * lanes * run.count; }

  FactorReader reader;
  Run run;
  /// Those of an invocation, for one key.
  unsigned runs;
  /// By key of the step and run, the words that are on their way.
  std::vector<std::vector<Pointer>> fetched;
};

class RowAttentionShader : AttentionSpaces {
public:
  RowAttentionShader(Shader &shader, const Attention &attention)
      : AttentionSpaces(shader, attention),
        keys(scores, Depth, scores.dimensions[Depth].extent.constant()),
        values(mix, Column,
               powerOfTwoFor(typical(mix.dimensions[Column].extent), 1,
                             mostValueColumns)),
        columns(values.length()),
        slotKeys(std::bit_floor(
            std::clamp(runsInFlight / (keys.runs + values.runs), 1U, lanes))),
        step(slots * slotKeys) {}

  void generate() {
    shader.variant.name = variantName("attention_rows", {step});
    launchProduct(mix,
                  {.invocations = portableInvocations,
                   .rows = 1,
                   .columns = columns,
                   .leastDepth = step,
                   .groupsWanted = groupsWanted,
                   .extraWords = wordsPerAccess},
                  [&](const Point &origin, const Part &part) {
                    corner = origin;
                    generateRow(part);
                  });
  }

private:
  void generateRow(const Part &part) {
    slot = shader.invocation() / lanes;
    lane = shader.invocation() % lanes;
    reference = shader.variable(shader.f32(lowestScore));
    Value zero = shader.hide(shader.f32(0));
    mass = shader.variable(zero);
    for (unsigned column = 0; column < columns / lanes; ++column)
      sums.push_back(shader.variable(zero));
    SharedWords partials(shader, std::max(step * lanes, slots * pitch()),
                         wordsPerAccess);
    SharedWords scalars(shader, step, wordsPerAccess);

    shader.when(part.walks(0), [&] { walk(part, partials, scalars); });
    if (shader.variant.split)
      shader.loop(slot, part.saved(0), slots,
                  [&](const Value &other) { add({savedBy(part, other)}); });
    Term whole = mergeSlots(partials, scalars);
    shader.when(shader.invocation() < columns, [&] {
      shader.when(
          part.saves(0), [&] { save(part, whole); }, [&] { store(whole); });
    });
  }

  /// The first element of this invocation's run `number` of a key or a value.
  Value offsetOf(const Streamed &factor, unsigned number) const {
    return (lane + number * lanes) * factor.run.count;
  }

  Point keyAt(const Value &first, const Value &key, const Value &depth) const {
    Point point = corner;
    point[Column] = scores.inTile(Column, first + key, step);
    point[Depth] = scores.inTile(Depth, depth, keys.length());
    return point;
  }

  /// The runs of this invocation in the step from key `first` on.
  std::vector<Point> pointsOf(const Streamed &factor,
                              const Value &first) const {
    std::vector<Point> points;
    for (unsigned number = 0; number < slotKeys; ++number) {
      Value key = slot + number * slots;
      for (unsigned run = 0; run < factor.runs; ++run) {
        if (&factor == &keys) {
          points.push_back(keyAt(first, key, offsetOf(keys, run)));
          continue;
        }
        points.push_back(corner.moved(Column, offsetOf(values, run)));
        points.back()[Depth] = mix.inTile(Depth, first + key, step);
      }
    }
    return points;
  }

  void fetch(Streamed &factor, const Value &first) const {
    std::vector<Point> points = pointsOf(factor, first);
    for (size_t number = 0; number < points.size(); ++number) {
      Values words = factor.reader.view().loadWords(points[number], factor.run);
      if (number < factor.fetched.size()) {
        storeAll(factor.fetched[number], words);
        continue;
      }
      factor.fetched.emplace_back();
      for (const Value &word : words)
        factor.fetched.back().push_back(shader.variable(word));
    }
  }

  /// By key of the step, this invocation's elements of what was fetched.
  std::vector<Values> arrived(const Streamed &factor,
                              const Value &first) const {
    std::vector<Point> points = pointsOf(factor, first);
    std::vector<Values> elements(slotKeys);
    for (size_t number = 0; number < points.size(); ++number)
      for (const Value &element : factor.reader.valuesOf(
               points[number], factor.run, loadAll(factor.fetched[number])))
        elements[number / factor.runs].push_back(element);
    return elements;
  }

  Values loadQuery() const {
    FactorReader reader(scores, factorOf(scores.kernel, Row, ElementType::F32));
    Value zero = shader.index(0);
    Values query;
    for (unsigned run = 0; run < keys.runs; ++run)
      for (const Value &element :
           reader.valuesAt(keyAt(zero, zero, offsetOf(keys, run)), keys.run))
        query.push_back(element);
    return query;
  }

  /// The next keys load while the values are used, and the other way round.
  void walk(const Part &part, const SharedWords &partials,
            const SharedWords &scored) {
    Values query = loadQuery();
    fetch(keys, part.begin);
    fetch(values, part.begin);
    shader.loop(part.begin, part.end, step, [&](const Value &first) {
      unsigned word = 0;
      for (const Values &key : arrived(keys, first)) {
        Value sum = query[0] * key[0];
        for (size_t index = 1; index < key.size(); ++index)
          sum = multiplyAdd(query[index], key[index], sum);
        partials.writeScalar(shader.invocation() + word, sum);
        word += portableInvocations;
      }
      Value hasNext = first + step < part.end;
      shader.when(hasNext, [&] { fetch(keys, first + step); });
      shader.barrier();
      scoreKeys(first, partials, scored);
      shader.barrier();

      std::vector<Term> terms;
      for (Values &value : arrived(values, first))
        terms.push_back(
            {scored.readScalar(slot + terms.size() * slots, Kind::F32),
             shader.f32(1), std::move(value)});
      add(terms);
      shader.when(hasNext, [&] { fetch(values, first + step); });
    });
    shader.barrier();
  }

  /// An invocation adds up the products of one key, and runs the chains.
  void scoreKeys(const Value &first, const SharedWords &partials,
                 const SharedWords &scored) const {
    const Value &key = shader.invocation();
    shader.when(key < step, [&] {
      Value sum = addition.combineAll(
          unpack(partials.read(key * lanes, lanes), ElementType::F32, lanes));
      Point point = keyAt(first, key, shader.index(0));
      scored.writeScalar(key, scoresOf({&point, 1}, {sum}).front());
    });
  }

  /// A NaN never becomes the reference. It reaches the result through its term.
  static Value highest(Value best, const Values &references) {
    for (const Value &other : references)
      best = select(best < other, other, best);
    return best;
  }

  void add(const std::vector<Term> &terms) const {
    Value before = reference.load(), after = before;
    for (const Term &term : terms)
      after = highest(after, {term.reference});
    reference.store(after);
    Value decay = expOfDifference(before, after);
    auto accumulate = [&](const Pointer &total, auto partOf) {
      Value sum = total.load() * decay;
      for (const Term &term : terms)
        sum = multiplyAdd(partOf(term), expOfDifference(term.reference, after),
                          sum);
      total.store(sum);
    };
    accumulate(mass, [](const Term &term) { return term.mass; });
    for (size_t index = 0; index < sums.size(); ++index)
      accumulate(sums[index],
                 [&](const Term &term) { return term.sums[index]; });
  }

  /// The column of this invocation's sum number `index`.
  Value columnOf(unsigned index) const {
    return offsetOf(values, index / values.run.count) +
           index % values.run.count;
  }
  /// A slot's sums in shared memory are followed by its mass.
  unsigned pitch() const { return columns + wordsPerAccess; }

  /// Gives invocation `c` the term of all slots, with the sum of column `c`.
  Term mergeSlots(const SharedWords &partials,
                  const SharedWords &references) const {
    Value own = reference.load();
    shader.when(equal(lane, 0), [&] { references.writeScalar(slot, own); });
    shader.barrier();
    Value common = highest(own, unpack(references.read(shader.i32(0), slots),
                                       ElementType::F32, slots));
    Value weight = expOfDifference(own, common);
    SharedWords line = partials.from(slot * pitch());
    for (unsigned first = 0; first < sums.size(); first += values.run.count) {
      Values weighted;
      for (unsigned index = 0; index < values.run.count; ++index)
        weighted.push_back(sums[first + index].load() * weight);
      line.write(columnOf(first), pack(weighted, wordBits));
    }
    shader.when(equal(lane, 0), [&] {
      line.writeScalar(shader.i32(columns), mass.load() * weight);
    });
    shader.barrier();
    auto total = [&](const Value &column) {
      Values parts;
      for (unsigned other = 0; other < slots; ++other)
        parts.push_back(partials.from(shader.i32(other * pitch()))
                            .readScalar(column, Kind::F32));
      return addition.combineAll(parts);
    };
    return {common,
            total(shader.i32(columns)),
            {total(shader.invocation() % columns)}};
  }

  /// In a part's scratch memory, the reference and the mass follow the sums.
  Pointer savedScalars(const Part &part, const Value &other) const {
    return part.scratch(other, shader.i32(columns), {Kind::F32, 2});
  }

  void save(const Part &part, const Term &term) const {
    part.scratch(part.number, shader.invocation(), Kind::F32)
        .store(term.sums.front());
    shader.when(equal(shader.invocation(), 0), [&] {
      savedScalars(part, part.number).store(join({term.reference, term.mass}));
    });
  }

  Term savedBy(const Part &part, const Value &other) const {
    Values scalars = split(savedScalars(part, other).load());
    Term term{scalars[0], scalars[1]};
    unsigned piece = std::min<unsigned>(values.run.count, wordsPerAccess);
    for (unsigned first = 0; first < sums.size(); first += piece)
      for (const Value &sum : split(
               part.scratch(other, columnOf(first), {Kind::F32, piece}).load()))
        term.sums.push_back(sum);
    return term;
  }

  void store(const Term &term) const {
    Results results =
        resultsWithSums(mix.kernel, {select(vanishes(term.mass), shader.f32(0),
                                            term.sums.front() / term.mass)});
    Point point = corner.moved(Column, shader.invocation());
    Emitter(mix).store({&point, 1}, {Column}, mix.kernel.stores, results);
  }

  Streamed keys, values;
  /// The columns of a tile, and the keys of a slot and of all in one step.
  unsigned columns, slotKeys, step;
  Monoid addition{{Primitive::ReduceAdd, ScalarType::F32}};

  Point corner;
  Value slot, lane;
  /// The Term of the keys that this slot has taken so far.
  Pointer reference, mass;
  std::vector<Pointer> sums;
};

/// Whether the weights of `product` lie in the order of a dimension's `loops`.
bool isContiguousAlong(const Kernel &product, const Loops &loops) {
  return std::ranges::count(
      loops, innermostLoop(product, product.contraction->weights.map));
}

} // namespace

Generators rowAttentionGenerators(const Attention &attention,
                                  int64_t mostRows) {
  Size rows = extentOf(attention.mix, attention.mixLoops[Row]);
  // To round a softmax to fewer bits is to quantize it, which has to stay.
  if (bitWidth(attention.mix.contraction->source.type) < 16 ||
      sumType(attention.scores) != ElementType::F32 ||
      (rows.isConstant() && rows.constant() > mostRows) ||
      !isContiguousAlong(attention.scores, attention.scoresLoops[Depth]) ||
      !isContiguousAlong(attention.mix, attention.mixLoops[Column]))
    return {};
  return {[&attention, rows, mostRows](Shader &shader) {
    shader.assumeAtMost(rows, mostRows);
    shader.variant.absorbedSteps = stepsBeforeMix;
    RowAttentionShader(shader, attention).generate();
  }};
}

} // namespace postfuse::shader
