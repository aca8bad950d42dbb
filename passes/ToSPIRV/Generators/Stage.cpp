#include "ToSPIRV/Generators/Stage.h"

namespace postfuse::shader {

Stage::Stage(const Space &space, ProductDimension side, ElementType type,
             unsigned lines, unsigned depth, const LineSums *sums)
    : shader(space.shader), factor(factorOf(space.kernel, side, type)),
      emitter(space, factor.loads, factor.program), type(type), sums(sums) {
  const FlatMap &map = emitter.load(0).map;
  unsigned count = accessBits / bitWidth(type);
  std::optional<int64_t> lineStride = map.strideAlong(side);
  // Matrix units read 16-bit elements either way, but no others.
  if (bitWidth(type) == 16 && lineStride == 1 && map.strideAlong(Depth) != 1) {
    sweep = {{side, count}, lines, Depth, depth};
  } else {
    bool linesAreNearer = lineStride && std::abs(*lineStride) * bitWidth(
                                            emitter.load(0).type) <= accessBits;
    sweep = {{Depth, count}, depth, side, lines, linesAreNearer};
  }
  positions = sweep.positions(shader);
  if (sums)
    for (size_t number = 0; number < positions.size(); ++number)
      partialSums.push_back(shader.variable(shader.i32(0)));
}

unsigned Stage::pitch() const {
  // The padding spreads the lines of a fragment over the banks.
  return sweep.length * bitWidth(type) / wordBits + wordsPerAccess;
}

Value Stage::offsetOf(const Value &line, const Value &depth) const {
  unsigned perWord = wordBits / bitWidth(type);
  return isDepthContiguous() ? line * pitch() + depth / perWord
                             : depth * pitch() + line / perWord;
}

Stage::Fetched Stage::fetch(const Point &corner) const {
  Fetched fetched{sweep.points(corner, positions)};
  for (const Point &point : fetched.points)
    fetched.words.push_back(emitter.load(0).loadWords(point, sweep.run));
  return fetched;
}

Values Stage::convert(const Point &point, const Values &words) const {
  ElementType stored = emitter.load(0).type;
  if (factor.result == factor.element && bitWidth(stored) == bitWidth(type))
    return words;
  Results results = {
      {factor.element, {unpack(words, stored, sweep.run.count)}}};
  emitter.evaluate({&point, 1}, sweep.run, {&factor.result, 1}, results);
  return pack(results.at(factor.result).front(), bitWidth(type));
}

void Stage::commit(const Fetched &fetched, const SharedWords &shared,
                   const Value &start) const {
  constexpr int64_t oneInEachByte = 0x01010101;
  bool flips = type == ElementType::S8 && emitter.load(0).type == ElementType::U8;
  shader.when(sweep.isOwner(shader), [&] {
    for (size_t number = 0; number < positions.size(); ++number) {
      Values words = convert(fetched.points[number], fetched.words[number]);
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
      const auto &[line, offset] = positions[number];
      shared.write(start + (isDepthContiguous() ? offsetOf(line, offset)
                                                : offsetOf(offset, line)),
                   words);
    }
  });
}

void Stage::finishSums() const {
  for (size_t number = 0; number < partialSums.size(); ++number)
    sums->add(positions[number].line, partialSums[number].load());
}

Value walkDepth(
    const Space &space, const Point &corner, const Stage &source,
    const Stage &weights, unsigned depth, unsigned buffers,
    const SharedWords &shared,
    const std::function<void(const Value &, const Value &)> &multiply) {
  Shader &shader = space.shader;
  auto startOf = [&](const Value &first) {
    return resizeSigned(first / depth % buffers, Kind::I32) *
           (source.words() + weights.words());
  };
  auto multiplyAt = [&](const Value &first) {
    multiply(startOf(first), startOf(first) + source.words());
  };
  auto stage = [&](const Value &first, const Builder::Body &meanwhile) {
    Point point = corner;
    point[Depth] = space.inTile(Depth, first, depth);
    Stage::Fetched fromSource = source.fetch(point);
    Stage::Fetched fromWeights = weights.fetch(point);
    meanwhile();
    source.commit(fromSource, shared, startOf(first));
    weights.commit(fromWeights, shared, startOf(first) + source.words());
    shader.barrier();
  };

  Value extent = shader.index(space.dimensions[Depth].extent);
  stage(shader.index(0), [] {});
  shader.loop(shader.index(depth), extent, depth, [&](const Value &first) {
    stage(first, [&] {
      multiplyAt(first - depth);
      if (buffers == 1)
        shader.barrier();
    });
  });
  Value last = select(shader.index(0) < extent, extent - 1, 0) / depth * depth;
  multiplyAt(last);
  source.finishSums();
  weights.finishSums();
  return last + depth;
}

} // namespace postfuse::shader
