#include "ToSPIRV/Generators/FewRows.h"

#include "ToSPIRV/Generators/Generators.h"
#include "ToSPIRV/Generators/Monoid.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace postfuse::shader {
namespace {

/// With more rows, a tile of matrix units is faster even if it is half empty.
constexpr int64_t mostRows = 8;
/// The rows that a workgroup takes. Further ones find the weights in the cache.
constexpr unsigned mostTileRows = 4;
constexpr unsigned columns = panelColumns;
constexpr unsigned usualShares = portableInvocations / columns;
/// The products in an invocation's step. On an H100 more only cost registers.
constexpr unsigned productsPerStep = 16;
/// Four for each multiprocessor of an H100.
constexpr int64_t groupsWanted = 528;
constexpr int64_t leastDepth = int64_t(4) * usualShares * productsPerStep;

/// The 4-bit integers in `words` as floats. Four at a time are laid into the
/// fraction of 2^23, where a mask picks one and an exact multiply-add takes the
/// rest away. A conversion instruction would take four times as long.
Values nibblesToFloats(const Values &words, bool isSigned) {
  constexpr float carrier = 0x1p23F;
  constexpr int64_t carrierBits = std::bit_cast<int32_t>(carrier);
  constexpr int signOfNibble = 8;
  constexpr int64_t signOfEachNibble = 0x88888888;
  Values floats;
  for (const Value &word : words) {
    Builder &builder = *word.builder;
    Value biased = isSigned ? word ^ signOfEachNibble : word;
    for (const Value &half : {biased & 0xFFFF, biased >> 16}) {
      for (int position = 0; position < 16; position += 4) {
        // A driver would merge `|` with the mask, into two instructions each.
        Value bits = (half + carrierBits) & (carrierBits | 0xF << position);
        float unit = std::ldexp(1.0F, -position);
        floats.push_back(multiplyAdd(
            bitcast(bits, Kind::F32), builder.f32(unit),
            builder.f32(-carrier * unit - (isSigned ? signOfNibble : 0))));
      }
    }
  }
  return floats;
}

void generateTile(const Space &space, const FewRowsTile &tile,
                  const Point &corner, const Part &part) {
  Shader &shader = space.shader;
  Epilogue epilogue(space, part, tile.rows, columns);
  FewRowsSums sums(space, tile, corner);
  shader.when(part.walks(0), [&] {
    sums.prefetch(part);
    sums.walk(part, &epilogue);
  });
  sums.deposit();
  SharedWords slice(shader, epilogue.sliceWords(tile.rows));
  const Value &own = shader.invocation();
  epilogue.run(corner, slice, tile.rows, /*depthTaken=*/{}, [&](unsigned) {
    shader.when(own < tile.rows * columns, [&] {
      slice.writeScalar(
          epilogue.offsetOf(own / columns, own % columns, tile.rows),
          sums.total(own));
    });
  });
}

} // namespace

FewRowsTile FewRowsTile::portable(const Kernel &kernel, unsigned rows) {
  unsigned runLength = accessBits / bitWidth(kernel.contraction->weights.type);
  int64_t depth = typical(productShape(kernel)[Depth]);
  unsigned runs =
      powerOfTwoFor(ceilDiv(depth, usualShares * runLength), 1,
                    std::max(1U, productsPerStep / runLength / rows));
  return {rows, usualShares, runs, runLength};
}

FewRowsTile FewRowsTile::fitted(const Kernel &kernel) {
  // Their invocations are whole subgroups on any device.
  constexpr int64_t sharesTogether = 4;
  // Where workgroups wait for their turn, smaller ones fill the gaps better.
  constexpr int64_t mostShares = 64, mostSharesOfMany = 32;
  FewRowsTile tile = portable(kernel, 1);
  Shape shape = productShape(kernel);
  bool isMany = typical(shape[Column] * shape[Batch]) > groupsWanted * columns;
  int64_t shares =
      roundUp(ceilDiv(typical(shape[Depth]), tile.runs * tile.runLength),
              sharesTogether);
  if (shape[Depth].isConstant() && shares > usualShares &&
      shares <= (isMany ? mostSharesOfMany : mostShares))
    tile.shares = shares;
  return tile;
}

FewRowsSums::FewRowsSums(const Space &space, const FewRowsTile &tile,
                         Point corner)
    : space(space), shader(space.shader),
      contraction(*space.kernel.contraction), tile(tile),
      corner(std::move(corner)), kind(kindOf(contraction.accumulator)),
      source(space, factorOf(space.kernel, Row, sumType(space.kernel))),
      weights(space, factorOf(space.kernel, Column, sumType(space.kernel))),
      run{Depth, tile.runLength},
      expandsNibbles(kind == Kind::F32 && bitWidth(weights.view().type) == 4 &&
                     contraction.dequantizedType == ElementType::F32 &&
                     (!contraction.weightsScale ||
                      View(space, *contraction.weightsScale).isUniform(run))),
      partials(shader, tile.invocations() * tile.rows) {
  // Neighbouring invocations read neighbouring memory.
  std::optional<int64_t> stride = weights.view().map.strideAlong(Column);
  bool columnsFirst = stride && std::abs(*stride) <= run.count;
  const Value &own = shader.invocation();
  column = columnsFirst ? own % columns : own / tile.shares;
  share = columnsFirst ? own / columns : own % tile.shares;
  for (unsigned row = 0; row < tile.rows; ++row)
    sums.push_back(shader.variable(shader.hide(shader.number(kind, 0))));
}

Point FewRowsSums::pointAt(const Value &first, unsigned number) const {
  Point point = corner.moved(Column, column);
  point[Depth] = space.inTile(
      Depth, first + share * run.count + number * tile.shares * run.count,
      tile.step());
  return point;
}

Values FewRowsSums::fetch(const Point &point) const {
  return weights.view().loadWords(point, run);
}

void FewRowsSums::prefetch(const Part &part) {
  fetched.resize(tile.runs);
  for (unsigned number = 0; number < tile.runs; ++number)
    for (const Value &word : fetch(pointAt(part.begin, number)))
      fetched[number].push_back(shader.variable(word));
}

void FewRowsSums::walk(const Part &part, const Epilogue *epilogue) const {
  // The weights of the next step load while those of this one are used.
  shader.loop(part.begin, part.end, tile.step(), [&](const Value &first) {
    std::vector<Values> words(tile.runs);
    std::ranges::transform(fetched, words.begin(), loadAll);
    Value next = first + tile.step();
    shader.when(next < part.end, [&] {
      for (unsigned number = 0; number < tile.runs; ++number)
        storeAll(fetched[number], fetch(pointAt(next, number)));
    });
    for (unsigned number = 0; number < tile.runs; ++number) {
      if (epilogue && kind == Kind::I32)
        addLineSums(pointAt(first, number), words[number], *epilogue);
      accumulate(pointAt(first, number), words[number]);
    }
  });
}

Values FewRowsSums::sourceAt(const Point &point, unsigned row) const {
  if (!sharedSource)
    return source.valuesAt(point.moved(Row, row), run);
  Values elements = sharedSource->read(point[Depth].index, run.count);
  for (Value &element : elements)
    element = bitcast(element, kindOf(carrierOf(source.view().type)));
  return source.convert(point, run, elements);
}

Values FewRowsSums::factorsOf(const Point &point, const Values &words) const {
  if (!expandsNibbles)
    return weights.valuesOf(point, run, words);
  Values factors = nibblesToFloats(words, isSignedInteger(weights.view().type));
  if (contraction.weightsZeroPoint) {
    Values zeroPoints =
        FactorReader(space, asFloats(*contraction.weightsZeroPoint))
            .valuesAt(point, run);
    for (unsigned index = 0; index < run.count; ++index)
      factors[index] = factors[index] - zeroPoints[index];
  }
  return factors;
}

void FewRowsSums::accumulate(const Point &point, const Values &words) const {
  if (kind == Kind::I32 && bitWidth(contraction.source.type) == 8 &&
      bitWidth(contraction.weights.type) == 8)
    return accumulateBytes(point, words);

  std::optional<Value> scale;
  if (expandsNibbles && contraction.weightsScale)
    scale = FactorReader(space, asFloats(*contraction.weightsScale))
                .valuesAt(point, {Depth})
                .front();
  Values factors = factorsOf(point, words);
  for (unsigned row = 0; row < tile.rows; ++row) {
    Values values = sourceAt(point, row);
    Value sum = values[0] * factors[0];
    for (unsigned index = 1; index < run.count; ++index)
      sum = multiplyAdd(values[index], factors[index], sum);
    Value before = sums[row].load();
    sums[row].store(scale ? multiplyAdd(sum, *scale, before) : sum + before);
  }
}

void FewRowsSums::accumulateBytes(const Point &point,
                                  const Values &words) const {
  for (unsigned row = 0; row < tile.rows; ++row) {
    Values values = source.view().loadWords(point.moved(Row, row), run);
    Value sum = sums[row].load();
    for (size_t index = 0; index < words.size(); ++index)
      sum = sum +
            shader.dotBytes(values[index], isSignedInteger(source.view().type),
                            words[index], isSignedInteger(weights.view().type));
    sums[row].store(sum);
  }
}

void FewRowsSums::addLineSums(const Point &point, const Values &words,
                              const Epilogue &epilogue) const {
  auto total = [&](const Values &values) {
    return std::accumulate(values.begin(), values.end(), shader.i32(0));
  };
  if (const LineSums *lines = epilogue.sums(Column))
    lines->add(column, total(weights.valuesOf(point, run, words)));
  if (const LineSums *lines = epilogue.sums(Row))
    shader.when(equal(column, 0), [&] {
      for (unsigned row = 0; row < tile.rows; ++row)
        lines->add(shader.i32(row), total(sourceAt(point, row)));
    });
}

void FewRowsSums::deposit() const {
  for (unsigned row = 0; row < tile.rows; ++row)
    partials.writeScalar((share * tile.rows + row) * columns + column,
                         sums[row].load());
}

Value FewRowsSums::total(const Value &result) const {
  Values parts;
  for (unsigned other = 0; other < tile.shares; ++other)
    parts.push_back(
        partials.readScalar(result + other * tile.rows * columns, kind));
  return Monoid({Primitive::ReduceAdd, contraction.accumulator})
      .combineAll(parts);
}

Generators fewRowsGenerators(const Kernel &kernel) {
  Size extent = productShape(kernel)[Row];
  if (extent.isConstant() && extent.constant() > mostRows)
    return {};
  Generators generators;
  auto add = [&](int64_t most, const FewRowsTile &tile) {
    generators.emplace_back([&kernel, extent, most, tile](Shader &shader) {
      shader.variant.name = variantName("few_rows", {tile.rows, columns});
      // Parts of the depth would cut through the one step.
      bool isFitted = tile.shares != usualShares;
      if (isFitted)
        shader.variant.name += "_fitted";
      shader.assumeAtMost(extent, most);
      Space space = productSpace(shader, kernel);
      launchProduct(space,
                    {tile.invocations(), tile.rows, columns, leastDepth,
                     isFitted ? 0 : groupsWanted},
                    [&](const Point &corner, const Part &part) {
                      generateTile(space, tile, corner, part);
                    });
    });
  };
  int64_t most = extent.isConstant() ? extent.constant() : mostRows;
  FewRowsTile fitted = FewRowsTile::fitted(kernel);
  if (!extent.isConstant() || (most == 1 && fitted.shares != usualShares))
    add(1, fitted);
  add(most,
      FewRowsTile::portable(kernel, powerOfTwoFor(most, 1, mostTileRows)));
  return generators;
}

} // namespace postfuse::shader
