// A contraction whose time goes into reading the weights. Nothing is staged: an
// invocation takes one column and a share of the depth, reads its weights 16
// bytes at a time, and the workgroup adds up the shares at the end.

#include "ToSPIRV/Generators/Epilogue.h"
#include "ToSPIRV/Generators/Generators.h"
#include "ToSPIRV/Generators/PackWeights.h"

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
constexpr unsigned shares = portableInvocations / columns;
/// The products in an invocation's step. On an H100 more only cost registers.
constexpr unsigned productsPerStep = 16;
/// Four for each multiprocessor of an H100.
constexpr int64_t groupsWanted = 528;
constexpr int64_t leastDepth = int64_t(4) * shares * productsPerStep;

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

/// A factor with the emitter of its values.
struct Reader {
  Reader(const Space &space, const Factor &factor)
      : emitter(space, factor.loads, factor.program), factor(factor) {}

  const View &view() const { return emitter.load(0); }

  Values valuesOf(const Point &point, Run run, const Values &words) const {
    Results results = {
        {factor.element, {unpack(words, view().type, run.count)}}};
    emitter.evaluate({&point, 1}, run, {&factor.result, 1}, results);
    return results.at(factor.result).front();
  }

  Values valuesAt(const Point &point, Run run) const {
    Results results;
    emitter.evaluate({&point, 1}, run, {&factor.result, 1}, results);
    return results.at(factor.result).front();
  }

  Emitter emitter;
  Factor factor;
};

class FewRowsShader {
public:
  FewRowsShader(const Space &space, const Part &part, unsigned rows)
      : space(space), part(part), shader(space.shader),
        contraction(*space.kernel.contraction), rows(rows),
        kind(kindOf(contraction.accumulator)),
        source(space, factorOf(space.kernel, Row, sumType(space.kernel))),
        weights(space, factorOf(space.kernel, Column, sumType(space.kernel))),
        run{Depth, unsigned(accessBits / bitWidth(contraction.weights.type))},
        epilogue(space, part, rows, columns) {
    // Neighbouring invocations read neighbouring memory.
    std::optional<int64_t> stride = weights.view().map.strideAlong(Column);
    bool columnsFirst = stride && std::abs(*stride) <= run.count;
    const Value &own = shader.invocation();
    column = columnsFirst ? own % columns : own / shares;
    share = columnsFirst ? own / columns : own % shares;
    for (unsigned row = 0; row < rows; ++row)
      sums.push_back(shader.variable(shader.hide(shader.number(kind, 0))));
  }

  void generate(const Point &corner) const {
    shader.when(part.walks(0), [&] { walk(corner); });
    finish(corner);
  }

private:
  void walk(const Point &corner) const {
    const Size &extent = space.dimensions[Depth].extent;
    int64_t stride = shares * run.count;
    unsigned runs =
        powerOfTwoFor(ceilDiv(typical(extent), stride), 1,
                      std::max(1U, productsPerStep / run.count / rows));
    int64_t step = runs * stride;
    auto pointAt = [&](const Value &first, unsigned number) {
      Point point = corner.moved(Column, column);
      point[Depth] = space.inTile(
          Depth, first + share * run.count + number * stride, step);
      return point;
    };
    auto fetch = [&](const Value &first, unsigned number) {
      return weights.view().loadWords(pointAt(first, number), run);
    };

    // The weights of the next step load while those of this one are used.
    std::vector<std::vector<Pointer>> fetched(runs);
    for (unsigned number = 0; number < runs; ++number)
      for (const Value &word : fetch(part.begin, number))
        fetched[number].push_back(shader.variable(word));
    shader.loop(part.begin, part.end, step, [&](const Value &first) {
      std::vector<Values> words(runs);
      std::ranges::transform(fetched, words.begin(), loadAll);
      shader.when(first + step < part.end, [&] {
        for (unsigned number = 0; number < runs; ++number)
          storeAll(fetched[number], fetch(first + step, number));
      });
      for (unsigned number = 0; number < runs; ++number)
        accumulate(pointAt(first, number), words[number]);
    });
  }

  void accumulate(const Point &point, const Values &words) const {
    if (kind == Kind::I32)
      addLineSums(point, words);
    if (kind == Kind::I32 && bitWidth(contraction.source.type) == 8 &&
        bitWidth(contraction.weights.type) == 8)
      return accumulateBytes(point, words);

    auto [factors, scale] = weightsAt(point, words);
    for (unsigned row = 0; row < rows; ++row) {
      Values values = source.valuesAt(point.moved(Row, row), run);
      Value sum = values[0] * factors[0];
      for (unsigned index = 1; index < run.count; ++index)
        sum = multiplyAdd(values[index], factors[index], sum);
      Value before = sums[row].load();
      sums[row].store(scale ? multiplyAdd(sum, *scale, before) : sum + before);
    }
  }

  void accumulateBytes(const Point &point, const Values &words) const {
    for (unsigned row = 0; row < rows; ++row) {
      Values values = source.view().loadWords(point.moved(Row, row), run);
      Value sum = sums[row].load();
      for (size_t index = 0; index < words.size(); ++index)
        sum = sum + shader.dotBytes(
                        values[index], isSignedInteger(source.view().type),
                        words[index], isSignedInteger(weights.view().type));
      sums[row].store(sum);
    }
  }

  /// The weights of a run, and a scale that is left to apply to their sum.
  std::pair<Values, std::optional<Value>> weightsAt(const Point &point,
                                                    const Values &words) const {
    bool isPlain = kind == Kind::F32 && bitWidth(weights.view().type) == 4 &&
                   contraction.dequantizedType == ElementType::F32;
    auto isUniform = [&](const std::optional<Access> &parameter) {
      return !parameter || View(space, *parameter).isUniform(run);
    };
    if (!isPlain || !isUniform(contraction.weightsScale))
      return {weights.valuesOf(point, run, words), std::nullopt};

    auto read = [&](const Access &parameter, Run over) {
      return Reader(space, asFloats(parameter)).valuesAt(point, over);
    };
    Values factors =
        nibblesToFloats(words, isSignedInteger(weights.view().type));
    if (contraction.weightsZeroPoint) {
      Values zeroPoints = read(*contraction.weightsZeroPoint, run);
      for (unsigned index = 0; index < run.count; ++index)
        factors[index] = factors[index] - zeroPoints[index];
    }
    if (!contraction.weightsScale)
      return {factors, std::nullopt};
    return {factors, read(*contraction.weightsScale, {Depth, 1}).front()};
  }

  void addLineSums(const Point &point, const Values &words) const {
    auto total = [&](const Values &values) {
      return std::accumulate(values.begin(), values.end(), shader.i32(0));
    };
    if (const LineSums *lines = epilogue.sums(Column))
      lines->add(column, total(weights.valuesOf(point, run, words)));
    if (const LineSums *lines = epilogue.sums(Row))
      shader.when(equal(column, 0), [&] {
        for (unsigned row = 0; row < rows; ++row)
          lines->add(shader.i32(row),
                     total(source.valuesAt(point.moved(Row, row), run)));
      });
  }

  void finish(const Point &corner) const {
    unsigned results = rows * columns;
    SharedWords partials(shader, shares * results);
    for (unsigned row = 0; row < rows; ++row)
      partials.writeScalar(share * results + row * columns + column,
                           sums[row].load());
    SharedWords slice(shader, epilogue.sliceWords(rows));
    const Value &own = shader.invocation();
    epilogue.run(corner, slice, rows, /*depthTaken=*/{}, [&](unsigned) {
      shader.when(own < results, [&] {
        Value sum = partials.readScalar(own, kind);
        for (unsigned other = 1; other < shares; ++other)
          sum = sum + partials.readScalar(own + other * results, kind);
        slice.writeScalar(epilogue.offsetOf(own / columns, own % columns, rows),
                          sum);
      });
    });
  }

  const Space &space;
  const Part &part;
  Shader &shader;
  const Contraction &contraction;
  unsigned rows;
  Kind kind;
  Reader source;
  Reader weights;
  Run run;
  Epilogue epilogue;
  /// This invocation's column of the tile and its share of the depth.
  Value column;
  Value share;
  /// By row.
  std::vector<Pointer> sums;
};

} // namespace

Generators fewRowsGenerators(const Kernel &kernel) {
  Size extent = productShape(kernel)[Row];
  if (extent.isConstant() && extent.constant() > mostRows)
    return {};
  auto forUpTo = [&kernel, extent](int64_t most) {
    return [&kernel, extent, most](Shader &shader) {
      unsigned rows = powerOfTwoFor(most, 1, mostTileRows);
      shader.variant.name = variantName("few_rows", {rows, columns});
      shader.assumeAtMost(extent, most);
      Space space = productSpace(shader, kernel);
      launchProduct(space,
                    {columns * shares, rows, columns, leastDepth, groupsWanted},
                    [&](const Point &corner, const Part &part) {
                      FewRowsShader(space, part, rows).generate(corner);
                    });
    };
  };
  if (extent.isConstant())
    return {forUpTo(extent.constant())};
  return {forUpTo(1), forUpTo(mostRows)};
}

} // namespace postfuse::shader
