// Attention with an online softmax. A workgroup takes a tile of rows and walks
// the keys. Each subgroup keeps, for its rows, the queries, a
// reference score `m`, and the sums of `exp(t - m) * value` and `exp(t - m)`.
//
// Vulkan does not say which invocation holds which element of a fragment, so
// the maximum of a row is dear. But the quotient is the same for any `m`. It is
// raised to the maximum, and the sums are scaled, only when a score passes it
// by so much that its term could overflow. That is rare after the first tile.

#include "ToSPIRV/Attention/Spaces.h"
#include "ToSPIRV/Generators/MatrixUnits.h"
#include "ToSPIRV/Generators/Monoid.h"
#include "ToSPIRV/Generators/StagedFactor.h"

#include <algorithm>
#include <bit>

namespace postfuse::shader {
namespace {

/// How the subgroups of a workgroup share its work. Each takes one fragment's
/// rows. With more, or with more keys, an H100 runs out of registers.
struct AttentionTile {
  unsigned subgroupRows;
  /// So many subgroups take the same rows, and share the keys.
  unsigned subgroupLayers;
  /// The keys that a subgroup takes in a step.
  unsigned subgroupKeys;

  unsigned subgroups() const { return subgroupRows * subgroupLayers; }
  unsigned keys() const { return subgroupLayers * subgroupKeys; }
};

/// The subgroups of this shader that an H100 holds at once.
constexpr int64_t residentSubgroups = 1056;

/// How far a score may pass the reference. The largest f16 is e^11.09.
constexpr float headroom = 6;

class AttentionShader : AttentionSpaces {
public:
  AttentionShader(Shader &shader, const Attention &attention,
                  const MatrixUnit &unit, const AttentionTile &tile)
      : AttentionSpaces(shader, attention), unit(unit), shape(unit.shape),
        tile(tile), rows(tile.subgroupRows * shape.rows),
        head(roundUp(scores.dimensions[Depth].extent.constant(), shape.depth)),
        columns(powerOfTwoFor(typical(mix.dimensions[Column].extent),
                              shape.columns, mostValueColumns)) {}

  void generate() {
    shader.variant.name = variantName(nameOf("attention", unit),
                                      {rows, tile.keys(), tile.subgroups()});
    shader.variant.needs.matrix = shape;
    shader.variant.needs.subgroupSize = unit.subgroupSize;
    shader.variant.absorbedSteps = stepsBeforeMix;
    constexpr int64_t leastSteps = 4;
    launchProduct(mix,
                  {.invocations = tile.subgroups() * unit.subgroupSize,
                   .rows = rows,
                   .columns = columns,
                   .leastDepth = leastSteps * tile.keys(),
                   .groupsWanted = residentSubgroups / tile.subgroups(),
                   .extraWords = int64_t(2) * rows},
                  [&](const Point &origin, const Part &part) {
                    corner = origin;
                    generateTile(part);
                  });
  }

private:
  Type sumType() const { return fragmentType(shape, Fragment::Role::Sum); }
  Value filled(Fragment::Role role, const Value &element) const {
    return shader.construct(fragmentType(shape, role), {element});
  }

  void awaitSubgroup() const {
    if (!unit.isInLockstep)
      shader.subgroupBarrier();
  }

  void generateTile(const Part &part) {
    unsigned stagedHead = std::bit_ceil(head);
    StagedFactor queries(scores, Row, shape.type, rows, stagedHead, nullptr);
    StagedFactor keys(scores, Column, shape.type, tile.keys(), stagedHead,
                      nullptr);
    StagedFactor values(mix, Column, shape.type, columns, tile.keys(), nullptr);
    Epilogue epilogue(mix, part, rows, columns);
    epilogue.layers = tile.subgroupLayers;
    unsigned words = std::max({keys.words() + values.words(), queries.words(),
                               shape.rows * shape.columns});
    unsigned sliceRows = epilogue.sliceWithin(words, shape.rows);
    SharedWords shared(shader, std::max(words, epilogue.sliceWords(sliceRows)),
                       cellWordsOf(shape));
    rowWords.emplace(shader, 2 * slots());
    terms = shader.sharedArray(Kind::I16, slots() * termPitch());
    shader.variant.needs.sharedBytes += slots() * termPitch() * sizeof(int16_t);

    start();
    shader.when(part.walks(0), [&] {
      locateElements(shared);
      loadQueries(queries, shared);
      walkKeys(part, keys, values, shared);
      finishWalk(part);
    });
    if (shader.variant.split)
      epilogue.adjustSaved = weighParts(part);
    epilogue.run(corner, shared, sliceRows, {}, [&](unsigned slice) {
      SharedWords own = shared.from(layer * epilogue.layerWords(sliceRows));
      shader.when(equal(firstRow / sliceRows, slice), [&] {
        for (unsigned number = 0; number < sums.size(); ++number)
          own.writeFragment(
              epilogue.offsetOf(firstRow % sliceRows,
                                shader.i32(number * shape.columns), sliceRows),
              sums[number].load(), epilogue.pitch(sliceRows),
              epilogue.byRows());
      });
    });
  }

  /// Shared memory has a slot for each row of each subgroup.
  unsigned slots() const { return tile.subgroups() * shape.rows; }
  Value slotOf(size_t element) const { return firstSlot + rowOf[element]; }

  /// Learns the row and the column of each element that this invocation holds,
  /// by loading a fragment whose elements are their own numbers.
  void locateElements(const SharedWords &shared) {
    unsigned count = shape.rows * shape.columns;
    shader.loop(shader.invocation(), count, shader.invocations(),
                [&](const Value &number) {
                  shared.writeScalar(
                      number, shader.apply("ConvertSToF", Kind::F32, {number}));
                });
    shader.barrier();
    Value numbers = shared.readFragment(shader.i32(0), sumType(), shape.columns,
                                        /*byRows=*/true);
    for (unsigned element = 0; element < count / unit.subgroupSize; ++element) {
      Value number = shader.apply("ConvertFToS", Kind::I32,
                                  {shader.extract(numbers, element)});
      rowOf.push_back(number / shape.columns);
      columnOf.push_back(number % shape.columns);
      references.push_back(shader.variable(shader.f32(lowestScore)));
    }
    shader.barrier();
  }

  void start() {
    Value subgroup = shader.builtIn("SubgroupId");
    firstSlot = subgroup * shape.rows;
    firstRow = subgroup % tile.subgroupRows * shape.rows;
    layer = subgroup / tile.subgroupRows % tile.subgroupLayers;
    Value zeros = filled(Fragment::Role::Sum, shader.f32(0));
    total = shader.variable(zeros);
    const Size &extent = mix.dimensions[Column].extent;
    for (unsigned column = 0; column < columns; column += shape.columns)
      if (!extent.isConstant() || column < extent.constant())
        sums.push_back(shader.variable(zeros));
  }

  /// The point of the first product at which the keys from `key` on start.
  Point scoresAt(const Value &key) const {
    Point point = corner;
    point[Column] = scores.inTile(Column, key, tile.keys());
    point[Depth] = scores.inTile(Depth, shader.index(0), std::bit_ceil(head));
    return point;
  }

  void loadQueries(const StagedFactor &queries, const SharedWords &shared) {
    shader.loop(shader.invocation(), slots(), shader.invocations(),
                [&](const Value &slot) {
                  rowWords->writeScalar(
                      slot, maximum.encode(shader.f32(lowestScore)));
                });
    Point point = scoresAt(shader.index(0));
    queries.commit(point, queries.fetch(point), shared);
    shader.barrier();
    SharedWords own = shared.from(queries.offsetOf(firstRow, shader.i32(0)));
    for (unsigned depth = 0; depth < head; depth += shape.depth)
      queryFragments.push_back(queries.readFragment(own, 0, depth, shape));
    shader.barrier();
  }

  void walkKeys(const Part &part, const StagedFactor &keys,
                const StagedFactor &values, const SharedWords &keysTile) {
    SharedWords valuesTile = keysTile.from(shader.i32(keys.words()));
    auto valuesAt = [&](const Value &key) {
      Point point = corner;
      point[Depth] = mix.inTile(Depth, key, tile.keys());
      return point;
    };
    std::array streams = {
        Stream{keys, keysTile, [&](const Value &key) { return scoresAt(key); }},
        Stream{values, valuesTile, valuesAt}};
    Value ownKey = layer * tile.subgroupKeys, zero = shader.i32(0);
    SharedWords ownKeys = keysTile.from(keys.offsetOf(ownKey, zero));
    SharedWords ownValues = valuesTile.from(values.offsetOf(zero, ownKey));
    Value hasRows = mix.contains(corner.moved(Row, firstRow), Row);
    walkTiles(shader, part, tile.keys(), /*lookahead=*/1, streams,
              [&](const Value &key) {
                shader.when(hasRows, [&] {
                  Values scored =
                      scoreFragments(key + ownKey, multiplyKeys(keys, ownKeys));
                  raiseReferences(scored);
                  writeTerms(scored);
                  multiplyValues(values, ownValues);
                });
              });
  }

  /// The fragments of the first product.
  Values multiplyKeys(const StagedFactor &keys,
                      const SharedWords &keysTile) const {
    Values products(tile.subgroupKeys / shape.columns,
                    filled(Fragment::Role::Sum, shader.f32(0)));
    for (unsigned step = 0; step < queryFragments.size(); ++step)
      for (unsigned column = 0; column < products.size(); ++column)
        products[column] = shader.multiplyFragments(
            queryFragments[step],
            keys.readFragment(keysTile, column * shape.columns,
                              step * shape.depth, shape),
            products[column]);
    return products;
  }

  /// Runs both chains on `products`. The scores come fragment by fragment.
  Values scoreFragments(const Value &firstKey, const Values &products) const {
    std::vector<Point> points;
    Values summed;
    for (unsigned column = 0; column < products.size(); ++column) {
      for (unsigned element = 0; element < rowOf.size(); ++element) {
        Value row = firstRow + rowOf[element];
        points.push_back(scoresAt(firstKey).moved(Row, row).moved(
            Column, columnOf[element] + column * shape.columns));
        summed.push_back(shader.extract(products[column], element));
      }
    }
    return scoresOf(points, summed);
  }

  /// Makes each reference the maximum of its row, if any is too far below.
  void raiseReferences(const Values &scored) const {
    size_t held = rowOf.size();
    Values before = loadAll(references);
    Value isTooLow = shader.boolean(false);
    for (size_t number = 0; number < scored.size(); ++number)
      isTooLow = isTooLow | (shader.f32(headroom) <
                             scored[number] - before[number % held]);
    Value votes =
        shader.reduceSubgroup("SMax", select(isTooLow, shader.i32(1), 0));
    shader.when(equal(votes, 1), [&] {
      for (size_t element = 0; element < held; ++element) {
        Value best = maximum.encode(scored[element]);
        for (size_t other = element + held; other < scored.size();
             other += held)
          best = maximum.combine(best, maximum.encode(scored[other]));
        rowWords->word(slotOf(element)).update("AtomicSMax", best);
      }
      awaitSubgroup();
      rebase([&](size_t element) {
        return rowWords->word(slotOf(element)).load();
      });
    });
  }

  /// Takes new references, as keys of `maximum`, and scales the sums to them.
  void rebase(const std::function<Value(size_t)> &keyOf) const {
    Values factors;
    for (size_t element = 0; element < rowOf.size(); ++element) {
      Value after = maximum.decode(keyOf(element));
      factors.push_back(expOfDifference(references[element].load(), after));
      references[element].store(after);
    }
    auto scale = [&](const Value &sum, size_t element) {
      return sum * factors[element];
    };
    change(total, scale);
    for (const Pointer &sum : sums)
      change(sum, scale);
  }

  /// Replaces each element of a fragment.
  void change(const Pointer &variable,
              const std::function<Value(const Value &, size_t)> &with) const {
    Value before = variable.load(), after = before;
    for (size_t element = 0; element < rowOf.size(); ++element)
      after = shader.insert(with(shader.extract(before, element), element),
                            after, element);
    variable.store(after);
  }

  /// The padding spreads the rows of a fragment over the banks.
  unsigned termPitch() const { return tile.subgroupKeys + accessBits / 16; }

  /// A sum becomes a factor only by way of memory.
  void writeTerms(const Values &scored) const {
    Values current = loadAll(references);
    for (size_t number = 0; number < scored.size(); ++number) {
      size_t element = number % rowOf.size();
      Value place = slotOf(element) * termPitch() + columnOf[element];
      terms[place + number / rowOf.size() * shape.columns].store(
          narrow(expOfDifference(scored[number], current[element])));
    }
    awaitSubgroup();
  }

  /// The bits of a term in the type of the factors.
  Value narrow(const Value &term) const {
    if (shape.type == ElementType::F16)
      return bitcast(shader.apply("FConvert", Kind::F16, {term}), Kind::I16);
    constexpr int64_t half = 0x8000, quietNaN = 0x7FC0;
    Value rounded = (bitcast(term, Kind::I32) + half) >> 16;
    return resizeUnsigned(select(equal(term, term), rounded, quietNaN),
                          Kind::I16);
  }

  void multiplyValues(const StagedFactor &values,
                      const SharedWords &valuesTile) const {
    constexpr int64_t halfOne = 0x3C00, bfloatOne = 0x3F80;
    bool isHalf = shape.type == ElementType::F16;
    Value ones = filled(Fragment::Role::Right,
                        isHalf ? shader.constant(Kind::F16, halfOne)
                               : shader.constant(Kind::BF16, bfloatOne));
    auto add = [&](const Pointer &sum, const Value &left, const Value &right) {
      sum.store(shader.multiplyFragments(left, right, sum.load()));
    };
    for (unsigned key = 0; key < tile.subgroupKeys; key += shape.depth) {
      Value left = terms[firstSlot * termPitch() + key].loadFragment(
          fragmentType(shape, Fragment::Role::Left), termPitch(),
          /*byRows=*/true);
      add(total, left, ones);
      for (unsigned column = 0; column < sums.size(); ++column)
        add(sums[column], left,
            values.readFragment(valuesTile, column * shape.columns, key,
                                shape));
    }
  }

  /// The reference and the total of a row in the scratch memory of a part.
  Pointer savedRow(const Part &part, const Value &other,
                   const Value &row) const {
    return part.scratch(other, row * 2 + rows * columns, {Kind::F32, 2});
  }

  Values ownTotals() const {
    Value fragment = total.load();
    Values totals;
    for (size_t element = 0; element < rowOf.size(); ++element)
      totals.push_back(shader.extract(fragment, element));
    return totals;
  }

  /// Brings the layers to one reference, and gives their common totals.
  Values mergeLayers() const {
    auto acrossLayers = [&](const Monoid &monoid, unsigned start, Kind kind,
                            size_t element) {
      Values parts;
      for (unsigned other = 0; other < tile.subgroupLayers; ++other)
        parts.push_back(rowWords->readScalar(
            firstRow + rowOf[element] + (start + other * rows), kind));
      return monoid.combineAll(parts);
    };
    shader.barrier();
    rebase([&](size_t element) {
      return acrossLayers(maximum, 0, Kind::I32, element);
    });
    Values totals = ownTotals();
    for (size_t element = 0; element < totals.size(); ++element)
      shader.when(equal(columnOf[element], 0), [&] {
        rowWords->writeScalar(slotOf(element) + slots(), totals[element]);
      });
    shader.barrier();
    Monoid addition({Primitive::ReduceAdd, ScalarType::F32});
    for (size_t element = 0; element < totals.size(); ++element)
      totals[element] = acrossLayers(addition, slots(), Kind::F32, element);
    return totals;
  }

  /// Divides the sums by their totals, or else saves those for the final round.
  void finishWalk(const Part &part) const {
    Values totals = tile.subgroupLayers > 1 ? mergeLayers() : ownTotals();
    auto save = [&] {
      for (size_t element = 0; element < totals.size(); ++element)
        shader.when(equal(columnOf[element] | layer, 0), [&] {
          savedRow(part, part.number, firstRow + rowOf[element])
              .store(join({references[element].load(), totals[element]}));
        });
    };
    auto divide = [&](const Value &sum, size_t element) {
      return select(vanishes(totals[element]), shader.f32(0),
                    sum * (shader.f32(1) / totals[element]));
    };
    shader.when(part.saves(0), save, [&] {
      for (const Pointer &sum : sums)
        change(sum, divide);
    });
  }

  /// Finds the reference and the total of each row over all parts, and gives
  /// the function that brings a part's sum to them.
  Epilogue::Adjustment weighParts(const Part &part) const {
    Value count = part.saved(0);
    auto combine = [&](const Value &row) {
      Pointer reference = shader.variable(shader.f32(lowestScore));
      Pointer mass = shader.variable(shader.f32(0));
      shader.loop(shader.i32(0), count, partsPerStep, [&](const Value &first) {
        for (unsigned ahead = 0; ahead < partsPerStep; ++ahead) {
          Value exists = first + ahead < count;
          Values saved = split(
              savedRow(part, select(exists, first + ahead, first), row).load());
          Value before = reference.load();
          Value after = select(before < saved[0], saved[0], before);
          Value added = saved[1] * expOfDifference(saved[0], after);
          mass.store(mass.load() * expOfDifference(before, after) +
                     select(exists, added, 0));
          reference.store(after);
        }
      });
      rowWords->writeScalar(row, reference.load());
      rowWords->writeScalar(row + rows, mass.load());
    };
    shader.barrier();
    shader.loop(shader.invocation(), rows, shader.invocations(), combine);
    // The sums of a run share their part and their row, and so their loads.
    std::map<std::pair<void *, void *>, std::pair<Value, Value>> known;
    return [this, &part, known](const Value &sum, const Value &other,
                                const Value &row) mutable {
      auto [entry, isNew] = known.try_emplace({other.handle, row.handle});
      auto &[weight, isZero] = entry->second;
      if (isNew) {
        Value own = split(savedRow(part, other, row).load()).front();
        Value mass = rowWords->readScalar(row + rows, Kind::F32);
        weight =
            expOfDifference(own, rowWords->readScalar(row, Kind::F32)) / mass;
        isZero = vanishes(mass);
      }
      return select(isZero, shader.f32(0), sum * weight);
    };
  }

  const MatrixUnit &unit;
  const MatrixShape &shape;
  AttentionTile tile;
  /// The rows of a workgroup, the padded size of a key, and a tile's columns.
  unsigned rows, head, columns;
  Monoid maximum{{Primitive::ReduceMax, ScalarType::F32}};

  Point corner;
  /// This subgroup's rows in the tile and in shared memory, and its layer.
  Value firstRow, firstSlot, layer;
  /// By element that this invocation holds of a fragment of sums.
  Values rowOf, columnOf;
  std::vector<Pointer> references;
  // Fragments. Each column of `total` has the sum of the terms.
  Values queryFragments;
  std::vector<Pointer> sums;
  Pointer total;
  /// The reference of each slot, and then its total.
  std::optional<SharedWords> rowWords;
  /// The bits of `exp(t - m)` for each slot and each of its keys in a step.
  Pointer terms;
};

} // namespace

Generators matrixAttentionGenerators(const Attention &attention) {
  Size head = extentOf(attention.scores, attention.scoresLoops[Depth]);
  std::optional<ElementType> type = matrixType(*attention.mix.contraction);
  if (type != attention.mix.contraction->source.type || !isFloat(*type) ||
      type != matrixType(*attention.scores.contraction))
    return {};
  Size rows = extentOf(attention.mix, attention.mixLoops[Row]);
  Size batches = extentOf(attention.mix, attention.mixLoops[Batch]);
  Generators generators;
  for (const MatrixUnit &unit : matrixUnits) {
    if (unit.shape.type != type)
      continue;
    auto add = [&](AttentionTile tile, std::optional<int64_t> mostRows) {
      generators.emplace_back([&, rows, tile, mostRows](Shader &shader) {
        if (mostRows)
          shader.assumeAtMost(rows, *mostRows);
        AttentionShader(shader, attention, unit, tile).generate();
      });
    };
    // Few rows cannot keep all subgroups busy, so those share the keys. Even
    // for one row, a second set of them pays: it helps to fetch the tiles.
    const MatrixShape &shape = unit.shape;
    unsigned layers = head.constant() > largestHead / 2 ? 2 : 4;
    AttentionTile layered{2, layers, shape.depth};
    int64_t fewRows = int64_t(layered.subgroupRows) * shape.rows;
    if (batches.isConstant() && !unit.isInLockstep)
      fewRows *=
          std::max<int64_t>(1, residentSubgroups / layered.subgroups() /
                                   std::max<int64_t>(batches.constant(), 1));
    if (!rows.isConstant() || rows.constant() <= fewRows)
      add(layered, fewRows);
    if (!rows.isConstant() || rows.constant() > fewRows)
      add({4, 1, 2 * shape.depth}, std::nullopt);
  }
  return generators;
}

} // namespace postfuse::shader
