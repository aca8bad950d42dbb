#include "ToSPIRV/Attention/Spaces.h"

#include "ToSPIRV/Emitter/Words.h"

#include <algorithm>

namespace postfuse::shader {

Value expOfDifference(const Value &score, const Value &reference) {
  return score.builder->apply("GL.Exp", Kind::F32, {score - reference});
}

AttentionSpaces::AttentionSpaces(Shader &shader, const Attention &attention)
    : shader(shader), attention(attention),
      scores(shader, attention.scores, attention.scoresLoops),
      softmax(shader, attention.softmax, attention.softmaxLoops),
      mix(shader, attention.mix, attention.mixLoops) {
  scores.dimensions[Depth].padded = mix.dimensions[Depth].padded = true;
}

Values AttentionSpaces::scoresOf(std::span<const Point> points,
                                 const Values &sums) const {
  // Of the second product's dimensions, this uses just those that both share.
  FlatMap softmaxRow(mix, attention.softmaxRow);
  std::vector<Point> softmaxPoints;
  for (const Point &point : points)
    softmaxPoints.push_back(
        {{{softmaxRow.at(point).offset, point[Row].mayExceed}, point[Column]}});

  const Store &store = attention.scores.stores.front();
  Results first = resultsWithSums(attention.scores, sums);
  Emitter(scores).inexact().evaluate(points, {Column}, {&store.value, 1},
                                     first);
  Results second;
  for (const Values &stored : first.at(store.value))
    second[attention.formula.input].push_back(
        asLoaded(stored, store.access.type));
  ValueId score = attention.formula.score;
  Emitter(softmax).inexact().evaluate(softmaxPoints, {}, {&score, 1}, second);

  Values masked;
  for (size_t number = 0; number < points.size(); ++number)
    masked.push_back(
        select(scores.contains(points[number], Column),
               second.at(score)[number].front(),
               shader.f32(-std::numeric_limits<float>::infinity())));
  return masked;
}

Value AttentionSpaces::vanishes(const Value &mass) const {
  if (attention.formula.zeroesNaN)
    return !(shader.f32(0) < mass);
  return equal(shader.index(mix.dimensions[Depth].extent), 0);
}

Generators attentionGenerators(const Attention &attention) {
  Size head = extentOf(attention.scores, attention.scoresLoops[Depth]);
  if (!head.isConstant() || head.constant() < 1 ||
      head.constant() > largestHead)
    return {};
  Generators onMatrices = matrixAttentionGenerators(attention);
  // Each row reads the keys again, from the cache. That beats a tile of matrix
  // units only as long as there are multiprocessors to spare.
  constexpr int64_t fewRows = 16, multiprocessors = 132;
  int64_t batches = typical(extentOf(attention.mix, attention.mixLoops[Batch]));
  int64_t mostRows = fewRows;
  if (!onMatrices.empty())
    mostRows = std::clamp<int64_t>(
        multiprocessors / std::max<int64_t>(batches, 1), 1, fewRows / 2);
  Generators all = rowAttentionGenerators(attention, mostRows);
  if (all.empty() ||
      !extentOf(attention.mix, attention.mixLoops[Row]).isConstant())
    std::ranges::move(onMatrices, std::back_inserter(all));
  return all;
}

} // namespace postfuse::shader
