// A contraction whose time goes into reading the weights. Nothing is staged: an
// invocation takes one column and a share of the depth, reads its weights 16
// bytes at a time, and the workgroup adds up the shares at the end.

#include "ToSPIRV/Generators/Generators.h"
#include "ToSPIRV/Generators/PackWeights.h"
#include "ToSPIRV/Generators/Product.h"

#include <cmath>
#include <numeric>

namespace postfuse::shader {
namespace {

/// With more rows, a tile of matrix units is faster even if it is half empty.
constexpr int64_t mostRows = 8;
/// The rows that a workgroup takes. Further ones find the weights in the cache.
constexpr unsigned mostTileRows = 4;
#define columns tune("PANEL", panelColumns)
#define shares tune("SHARES", portableInvocations / columns)

/// The 4-bit integers in `words` as floats. Each is laid into
/// the fraction of a power of two that makes its lowest bit count 1, which takes
/// a quarter of the time of a conversion.
Values nibblesToFloats(const Values &words, bool isSigned) {
  constexpr int fractionBits = 23;
  constexpr int signOfNibble = 8;
  constexpr int64_t signOfEachNibble = 0x88888888;
  Values floats;
  for (const Value &word : words) {
    Builder &builder = *word.builder;
    Value biased = isSigned ? word ^ signOfEachNibble : word;
    for (const Value &half : {biased, biased >> 16}) {
      for (int position = 0; position < 16; position += 4) {
        float power = std::ldexp(1.0F, fractionBits - position);
        Value bits = (half & 0xF << position) |
                     bitcast(builder.f32(power), Kind::I32);
        floats.push_back(bitcast(bits, Kind::F32) -
                         builder.f32(power + (isSigned ? signOfNibble : 0)));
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
  FewRowsShader(const Space &space, unsigned rows)
      : space(space), shader(space.shader),
        contraction(*space.kernel.contraction), rows(rows),
        kind(kindOf(contraction.accumulator)),
        source(space, factorOf(space.kernel, Row, sumType(space.kernel))),
        weights(space, factorOf(space.kernel, Column, sumType(space.kernel))),
        run{Depth, unsigned(accessBits / bitWidth(contraction.weights.type))},
        epilogue(space, rows, columns) {
    // Neighbouring invocations read neighbouring memory.
    std::optional<int64_t> stride = weights.view().map.strideAlong(Column);
    bool columnsFirst = stride && std::abs(*stride) <= run.count;
    const Value &own = shader.invocation();
    column = columnsFirst ? own % columns : own / shares;
    share = columnsFirst ? own / columns : own % shares;
    for (unsigned row = 0; row < rows; ++row)
      sums.push_back(shader.variable(shader.number(kind, 0)));
  }

  void generate(const Point &corner) const {
    // Enough loads in flight to saturate an H100's memory.
    unsigned mostRuns = tune("FEWRUNS", 4);
    const Size &extent = space.dimensions[Depth].extent;
    int64_t stride = shares * run.count;
    unsigned runs = powerOfTwoFor(ceilDiv(typical(extent), stride), 1,
                                  std::max(1U, mostRuns / rows));
    auto step = [&](const Value &first) {
      std::vector<Point> points(runs, corner.moved(Column, column));
      std::vector<Values> words;
      for (Point &point : points) {
        point[Depth] = space.inTile(
            Depth, first + share * run.count + words.size() * stride,
            runs * stride);
        words.push_back(weights.view().loadWords(point, run));
      }
      for (unsigned number = 0; number < runs; ++number)
        accumulate(points[number], words[number]);
    };
    shader.loop(shader.index(0), shader.index(extent), runs * stride, step);
    finish(corner);
  }

private:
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
      launchProduct(space, columns * shares, rows, columns,
                    [&](const Point &corner) {
                      FewRowsShader(space, rows).generate(corner);
                    });
    };
  };
  if (extent.isConstant())
    return {forUpTo(extent.constant())};
  return {forUpTo(1), forUpTo(mostRows)};
}

} // namespace postfuse::shader
