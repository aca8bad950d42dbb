#include "Compiler/Reference/Semantics.h"
#include "Core/Support/Error.h"
#include "Graph/Tensors.h"

#include <cmath>
#include <map>

namespace postfuse::reference {

using namespace graph;

namespace {

/// The source or the weights of an inner product.
struct Factor {
  Factor(const Frame &frame, std::string letters, mlir::Value tensor,
         mlir::Value scale, mlir::Value zeroPoint)
      : letters(std::move(letters)), tensor(tensor), values(frame[tensor]),
        scale(frame.parameterOf(scale, values.shape)),
        zeroPoint(frame.parameterOf(zeroPoint, values.shape)) {}

  std::string letters;
  mlir::Value tensor;
  const Array &values;
  const Array *scale;
  const Array *zeroPoint;
};

/// The extent of each letter.
using Extents = std::map<char, int64_t>;

} // namespace

static Extents findExtents(const ProductAxes &axes, const Factor &source,
                           const Factor &weights) {
  Extents extents;
  for (const Factor *factor : {&source, &weights}) {
    for (auto [axis, letter] : llvm::enumerate(factor->letters)) {
      if (!axes.isSummed(letter) && Frame::repeats(factor->tensor, axis))
        continue;
      int64_t extent = factor->values.shape[axis];
      int64_t known = extents.try_emplace(letter, extent).first->second;
      if (known != extent)
        fail("expected the weights to have the source's extent (", known,
             ") on the axis '", letter, "', got ", extent);
    }
  }
  for (char letter : axes.result)
    extents.try_emplace(letter, 1);
  return extents;
}

static Shape shapeOfSums(const ProductAxes &axes, const Factor &source,
                         const Factor &weights) {
  Extents extents = findExtents(axes, source, weights);
  Shape shape;
  for (char letter : axes.result)
    shape.push_back(extents[letter]);
  return shape;
}

/// The index in `factor` of the first term of the sum at `index` of the result.
static Index firstTerm(const Factor &factor, const ProductAxes &axes,
                       const Index &index) {
  Index first(factor.letters.size());
  for (size_t axis = 0; axis < first.size(); ++axis)
    if (!axes.isSummed(factor.letters[axis]) && factor.values.shape[axis] != 1)
      first[axis] = index[axes.result.find(factor.letters[axis])];
  return first;
}

/// The sums of products, of the shape `shape`. `term` gives the number that
/// stands for a factor's element, and `finish` makes an element from a sum.
template <typename Number, typename Term, typename Finish>
static Array contract(const ProductAxes &axes, const Factor &source,
                      const Factor &weights, ElementType type,
                      const Shape &shape, Term term, Finish finish) {
  std::string summed = source.letters;
  std::erase_if(summed, [&](char letter) { return !axes.isSummed(letter); });
  int64_t length = 1;
  for (char letter : summed)
    length *= source.values.shape[source.letters.find(letter)];

  // Where an element lies once the terms of each sum are next to each other.
  auto positionIn = [&](const Factor &factor, const Index &index) {
    int64_t position = 0;
    auto step = [&](size_t axis) {
      position = position * factor.values.shape[axis] + index[axis];
    };
    for (size_t axis = 0; axis < index.size(); ++axis)
      if (!axes.isSummed(factor.letters[axis]))
        step(axis);
    for (char letter : summed)
      step(factor.letters.find(letter));
    return position;
  };
  auto gatherTerms = [&](const Factor &factor) {
    std::vector<Number> terms(elementCount(factor.values.shape));
    forEachIndex(factor.values.shape, [&](const Index &index) {
      terms[positionIn(factor, index)] = term(factor, index);
    });
    return terms;
  };

  std::vector<Number> sourceTerms = gatherTerms(source);
  std::vector<Number> weightsTerms = gatherTerms(weights);
  return generate(type, shape, [&](const Index &index) {
    const Number *x =
        sourceTerms.data() + positionIn(source, firstTerm(source, axes, index));
    const Number *w = weightsTerms.data() +
                      positionIn(weights, firstTerm(weights, axes, index));
    decltype(*x * *w) sum = 0;
    for (int64_t k = 0; k < length; ++k)
      sum += x[k] * w[k];
    return finish(sum);
  });
}

/// `x - zero_point`, modulo 2^64.
static uint64_t integerTerm(const Factor &factor, const Index &index) {
  Integer x = at(factor.values, index).integer();
  if (factor.zeroPoint)
    x -= alignedAt(*factor.zeroPoint, index, factor.values.shape).integer();
  return x;
}

static float floatTerm(const Factor &factor, const Index &index) {
  float x = at(factor.values, index).f32();
  if (factor.zeroPoint)
    x -= alignedAt(*factor.zeroPoint, index, factor.values.shape).f32();
  if (factor.scale)
    x *= alignedAt(*factor.scale, index, factor.values.shape).f32();
  return x;
}

/// Whether the type of `scale`, which may be null, lets it vary along a summed
/// axis of an operand with `letters`.
static bool variesInSum(mlir::Value scale, llvm::StringRef letters,
                        const ProductAxes &axes) {
  if (!scale)
    return false;
  letters = letters.take_back(tensorTypeOf(scale).getRank());
  for (auto [axis, letter] : llvm::enumerate(letters))
    if (axes.isSummed(letter) && !Frame::repeats(scale, axis))
      return true;
  return false;
}

/// Integer `sums` as floats, times the scales.
static Array applyScales(const Array &sums, const ProductAxes &axes,
                         const Factor &source, const Factor &weights) {
  return generate(ElementType::F32, sums.shape, [&](const Index &index) {
    float x = at(sums, index).f32();
    for (const Factor *factor : {&source, &weights})
      if (factor->scale)
        x *= alignedAt(*factor->scale, firstTerm(*factor, axes, index),
                       factor->values.shape)
                 .f32();
    return Element::round(ElementType::F32, x);
  });
}

static std::pair<Factor, Factor> factorsOf(InnerProductOp op,
                                           const Frame &frame) {
  ProductAxes axes = op.getProductAxes();
  return {Factor(frame, axes.source, op.getSource(), op.getSourceScale(),
                 op.getSourceZeroPoint()),
          Factor(frame, axes.weights, op.getWeights(), op.getWeightsScale(),
                 op.getWeightsZeroPoint())};
}

/// The result of `op` before its bias and its last conversion.
static Array computeSums(InnerProductOp op, const Frame &frame) {
  ProductAxes axes = op.getProductAxes();
  auto [source, weights] = factorsOf(op, frame);
  Shape shape = shapeOfSums(axes, source, weights);

  if (isFloat(source.values.type) || isFloat(weights.values.type) ||
      variesInSum(op.getSourceScale(), axes.source, axes) ||
      variesInSum(op.getWeightsScale(), axes.weights, axes))
    return contract<double>(
        axes, source, weights, ElementType::F32, shape, floatTerm,
        [](double sum) { return Element::round(ElementType::F32, sum); });

  ElementType result = elementTypeOf(op);
  ElementType type = bitWidth(result) == bitWidth(ElementType::S64)
                         ? ElementType::S64
                         : ElementType::S32;
  Array sums = contract<uint64_t>(
      axes, source, weights, type, shape, integerTerm,
      [&](uint64_t sum) { return Element::wrap(type, sum); });
  if (source.scale || weights.scale || isFloat(result))
    return applyScales(sums, axes, source, weights);
  return sums;
}

Element addBias(Element sum, Element bias) {
  bias = bias.convert(sum.type());
  if (isFloat(sum.type()))
    return Element::round(sum.type(), sum.f32() + bias.f32());
  return Element::wrap(sum.type(), sum.integer() + bias.integer());
}

Array evaluate(InnerProductOp op, const Frame &frame) {
  Array sums = computeSums(op, frame);
  const Array *bias = frame.broadcastTo(op.getBias(), sums.shape);
  ElementType type = elementTypeOf(op);
  return generate(type, sums.shape, [&](const Index &index) {
    Element x = at(sums, index);
    if (bias)
      x = addBias(x, alignedAt(*bias, index, sums.shape));
    return x.convert(type);
  });
}

Array boundSumErrors(InnerProductOp op, const Frame &frame, float tolerance) {
  ProductAxes axes = op.getProductAxes();
  auto [source, weights] = factorsOf(op, frame);
  auto term = [&](const Factor &factor, const Index &index) {
    const Shape &shape = factor.values.shape;
    double error = factor.values.errorBoundAt(positionOf(index, shape));
    if (factor.scale)
      error *= std::abs(alignedAt(*factor.scale, index, shape).f32());
    double magnitude = std::abs(floatTerm(factor, index));
    return UncertainTerm{magnitude, error + magnitude * tolerance / 2};
  };
  return contract<UncertainTerm>(
      axes, source, weights, ElementType::F32,
      shapeOfSums(axes, source, weights), term, [](double squares) {
        return Element::round(ElementType::F32, std::sqrt(squares));
      });
}

} // namespace postfuse::reference
