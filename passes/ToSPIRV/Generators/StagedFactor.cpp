#include "ToSPIRV/Generators/StagedFactor.h"

#include <algorithm>

namespace postfuse::shader {

StagedFactor::StagedFactor(const Space &space, ProductDimension side,
                           ElementType type, unsigned lines, unsigned depth,
                           const LineSums *sums)
    : shader(space.shader), side(side),
      factor(factorOf(space.kernel, side, type)),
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

Value StagedFactor::readFragment(const SharedWords &tile, unsigned line,
                                 unsigned depth,
                                 const MatrixShape &shape) const {
  using enum Fragment::Role;
  return tile.readFragment(offsetOf(shader.i32(line), shader.i32(depth)),
                           fragmentType(shape, side == Row ? Left : Right),
                           pitch(), isDepthContiguous() == (side == Row));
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

void walkTiles(Shader &shader, const Part &part, unsigned step,
               unsigned lookahead, std::span<const Stream> streams,
               const std::function<void(const Value &)> &work) {
  // By stream and run, the words of one step.
  using Fetched = std::vector<std::vector<Values>>;
  auto fetch = [&](const Value &first) {
    Fetched fetched;
    for (const Stream &stream : streams)
      fetched.push_back(stream.factor.fetch(stream.cornerAt(first)));
    return fetched;
  };
  auto forEachWord = [](Fetched &fetched, auto visit) {
    size_t number = 0;
    for (std::vector<Values> &runs : fetched)
      for (Values &words : runs)
        for (Value &word : words)
          visit(word, number++);
  };
  auto commit = [&](const Value &first, const Fetched &fetched) {
    for (size_t number = 0; number < streams.size(); ++number)
      streams[number].factor.commit(streams[number].cornerAt(first),
                                    fetched[number], streams[number].tile);
    shader.barrier();
  };
  // This form takes the fewest registers, which large tiles are short of.
  if (lookahead == 1)
    return shader.when(part.begin < part.end, [&] {
      commit(part.begin, fetch(part.begin));
      shader.loop(part.begin + step, part.end, step, [&](const Value &first) {
        Fetched fetched = fetch(first);
        work(first - step);
        shader.barrier();
        commit(first, fetched);
      });
      work(part.begin + (part.end - part.begin - 1) / step * step);
    });

  if (part.begin.known && part.end.known)
    lookahead = std::clamp<int64_t>(
        ceilDiv(*part.end.known - *part.begin.known, step), 1, lookahead);
  Fetched layout;
  std::vector<std::vector<Pointer>> ring(lookahead);
  for (unsigned slot = 0; slot < lookahead; ++slot) {
    Value first = part.begin + slot * step;
    layout = fetch(select(first < part.end, first, part.begin));
    forEachWord(layout, [&](const Value &word, size_t) {
      ring[slot].push_back(shader.variable(word));
    });
  }
  auto takeStep = [&](const std::vector<Pointer> &slot, const Value &first) {
    Fetched arrived = layout;
    forEachWord(arrived, [&](Value &word, size_t number) {
      word = slot[number].load();
    });
    commit(first, arrived);
    Value next = first + lookahead * step;
    shader.when(next < part.end, [&] {
      Fetched fetched = fetch(next);
      forEachWord(fetched, [&](const Value &word, size_t number) {
        slot[number].store(word);
      });
    });
    work(first);
    shader.barrier();
  };
  shader.loop(part.begin, part.end, lookahead * step, [&](const Value &first) {
    takeStep(ring[0], first);
    for (unsigned slot = 1; slot < lookahead; ++slot)
      shader.when(first + slot * step < part.end,
                  [&] { takeStep(ring[slot], first + slot * step); });
  });
}

Value walkDepth(const Space &space, const Point &corner, const Part &part,
                const StagedFactor &source, const StagedFactor &weights,
                unsigned depth, unsigned lookahead, const SharedWords &shared,
                const std::function<void(const SharedWords &,
                                         const SharedWords &)> &multiply) {
  Shader &shader = space.shader;
  SharedWords weightsTile = shared.from(shader.i32(source.words()));
  auto cornerAt = [&](const Value &first) {
    Point point = corner;
    point[Depth] = space.inTile(Depth, first, depth);
    return point;
  };
  std::array streams = {Stream{source, shared, cornerAt},
                        Stream{weights, weightsTile, cornerAt}};
  shader.when(part.walks(0), [&] {
    walkTiles(shader, part, depth, lookahead, streams,
              [&](const Value &) { multiply(shared, weightsTile); });
    source.finishSums();
    weights.finishSums();
  });
  return select(part.walks(0),
                (part.end - part.begin + (depth - 1)) / depth * depth, 0);
}

} // namespace postfuse::shader
