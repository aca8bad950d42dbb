#include "ToSPIRV/Generators/StagedFactor.h"

namespace postfuse::shader {

StagedFactor::StagedFactor(const Space &space, ProductDimension side,
                           ElementType type, unsigned lines, unsigned depth,
                           const LineSums *sums)
    : shader(space.shader), factor(factorOf(space.kernel, side, type)),
      emitter(space, factor.loads, factor.program), type(type), sums(sums) {
  const FlatMap &map = emitter.load(0).map;
  unsigned count = accessBits / bitWidth(type);
  std::optional<int64_t> lineStride = map.strideAlong(side);
  // Matrix units read 16-bit elements either way, but no others.
  if (bitWidth(type) == 16 && lineStride == 1 && map.strideAlong(Depth) != 1) {
    sweep = {{side, count}, lines, Depth, depth};
  } else {
    bool linesAreNearer =
        lineStride &&
        std::abs(*lineStride) * bitWidth(emitter.load(0).type) <= accessBits;
    sweep = {{Depth, count}, depth, side, lines, linesAreNearer};
  }
  positions = sweep.positions(shader);
  if (sums)
    for (size_t number = 0; number < positions.size(); ++number)
      partialSums.push_back(shader.variable(shader.i32(0)));
}

unsigned StagedFactor::pitch() const {
  // The padding spreads the lines of a fragment over the banks.
  return sweep.length * bitWidth(type) / wordBits + wordsPerAccess;
}

Value StagedFactor::offsetOf(const Value &line, const Value &depth) const {
  unsigned perWord = wordBits / bitWidth(type);
  return isDepthContiguous() ? line * pitch() + depth / perWord
                             : depth * pitch() + line / perWord;
}

std::vector<Values> StagedFactor::fetch(const Point &corner) const {
  std::vector<Values> fetched;
  for (const Point &point : sweep.points(corner, positions))
    fetched.push_back(emitter.load(0).loadWords(point, sweep.run));
  return fetched;
}

Values StagedFactor::convert(const Point &point, const Values &words) const {
  ElementType stored = emitter.load(0).type;
  if (factor.result == factor.element && bitWidth(stored) == bitWidth(type))
    return words;
  Results results = {
      {factor.element, {unpack(words, stored, sweep.run.count)}}};
  emitter.evaluate({&point, 1}, sweep.run, {&factor.result, 1}, results);
  return pack(results.at(factor.result).front(), bitWidth(type));
}

void StagedFactor::commit(const Point &corner,
                          const std::vector<Values> &fetched,
                          const SharedWords &tile) const {
  constexpr int64_t oneInEachByte = 0x01010101;
  bool flips =
      type == ElementType::S8 && emitter.load(0).type == ElementType::U8;
  auto wordOf = [&](const Sweep::Position &position) {
    return isDepthContiguous() ? offsetOf(position.line, position.offset)
                               : offsetOf(position.offset, position.line);
  };
  std::vector<Point> points = sweep.points(corner, positions);
  SharedWords own = tile.from(wordOf(positions.front()));
  shader.when(sweep.isOwner(shader), [&] {
    for (size_t number = 0; number < positions.size(); ++number) {
      Values words = convert(points[number], fetched[number]);
      for (Value &word : words) {
        if (sums) {
          Value part = type == ElementType::S8
                           ? shader.dotBytes(word, !flips,
                                             shader.i32(oneInEachByte), !flips)
                           : word;
          partialSums[number].store(partialSums[number].load() + part);
        }
        if (flips)
          word = word ^ oneInEachByte << 7;
      }
      own.write(wordOf(sweep.distance(shader, number)), words);
    }
  });
}

void StagedFactor::finishSums() const {
  for (size_t number = 0; number < partialSums.size(); ++number)
    sums->add(positions[number].line, partialSums[number].load());
}

Value walkDepth(const Space &space, const Point &corner, const Part &part,
                const StagedFactor &source, const StagedFactor &weights,
                unsigned depth, const SharedWords &shared,
                const std::function<void(const SharedWords &,
                                         const SharedWords &)> &multiply) {
  Shader &shader = space.shader;
  SharedWords weightsTile = shared.from(shader.i32(source.words()));
  auto stage = [&](const Value &first, const Builder::Body &meanwhile) {
    Point point = corner;
    point[Depth] = space.inTile(Depth, first, depth);
    std::vector<Values> fromSource = source.fetch(point);
    std::vector<Values> fromWeights = weights.fetch(point);
    meanwhile();
    source.commit(point, fromSource, shared);
    weights.commit(point, fromWeights, weightsTile);
    shader.barrier();
  };

  shader.when(part.walks(0), [&] {
    stage(part.begin, [] {});
    shader.loop(part.begin + depth, part.end, depth, [&](const Value &first) {
      stage(first, [&] {
        multiply(shared, weightsTile);
        shader.barrier();
      });
    });
    multiply(shared, weightsTile);
    source.finishSums();
    weights.finishSums();
  });
  Value last = select(part.begin < part.end, part.end - part.begin - 1, 0);
  return select(part.walks(0), (last / depth + 1) * depth, 0);
}

} // namespace postfuse::shader
