#include "Problems/Layer.h"

#include <cmath>
#include <numbers>

namespace postfuse::bench {
namespace {

/// The root mean square of the elements of Tensor::random.
double typicalMagnitude(ElementType type) {
  double largest =
      isFloat(type) ? 1 : std::ldexp(1, bitWidth(type) - isSignedInteger(type));
  return largest / std::numbers::sqrt3;
}

/// The weight as a real number.
double weightAt(const Layer &layer, int64_t k, int64_t column) {
  double weight = layer.weights.atOffset(k * layer.columns() + column);
  if (layer.zeroPoints)
    weight -= layer.zeroPoints->atOffset(column);
  if (!layer.scales)
    return weight;
  int64_t groups = layer.scales->shape.size() > 1 ? layer.scales->shape[0] : 1;
  int64_t group = k * groups / layer.depth();
  return weight * layer.scales->atOffset(group * layer.columns() + column);
}

} // namespace

float Precision::weightScale(int64_t depth) const {
  // A sixth of the range of s8.
  constexpr double typicalIntegerOutput = 20;
  return (isFloat(output) ? 1 : typicalIntegerOutput) /
         (std::sqrt(depth) * typicalMagnitude(source) *
          typicalMagnitude(weights));
}

Layer Layer::random(const Precision &precision, const Extents &extents,
                    PostOp::Kind activation) {
  constexpr int64_t int4GroupSize = 128;

  Extents sourceShape(extents.begin(), extents.end() - 1);
  int64_t depth = sourceShape.back();
  int64_t columns = extents.back();
  Extents outputShape = sourceShape;
  outputShape.back() = columns;
  float scale = precision.weightScale(depth);

  bool isQuantized = !isFloat(precision.weights);
  Layer layer = {.source = Tensor::random(precision.source, sourceShape),
                 .weights =
                     isQuantized
                         ? Tensor::random(precision.weights, {depth, columns})
                         : Tensor::randomFloats({depth, columns}, -scale, scale,
                                                precision.weights),
                 .bias = Tensor::random(ElementType::F32, {columns}),
                 .output = Tensor(precision.output, outputShape),
                 .chain = {{activation}}};
  if (isQuantized)
    layer.scales =
        Tensor::randomFloats(precision.weights == ElementType::S4
                                 ? Extents{depth / int4GroupSize, columns}
                                 : Extents{columns},
                             scale / 2, scale * 3 / 2);
  return layer;
}

Graph Layer::graph() const {
  GraphWriter writer(source);
  GraphWriter::Value x = writer.current();
  GraphWriter::Value w = writer.constant(weights);
  std::string clauses = writer.clause("bias", bias);
  clauses += writer.clause("weights_scale", scales);
  clauses += writer.clause("weights_zero_point", zeroPoints);
  std::string rows = std::string("abcdefghij", source.shape.size() - 1);
  std::string sums = mlirTensorType(ElementType::F32, output.shape);
  writer.add(sums, "inner_product ", x.name, ", ", w.name, " axes \"", rows,
             "k,kn->", rows, "n\"", clauses, " : ", x.type, ", ", w.type,
             " -> ", sums);
  write(writer, chain);
  return writer.finish(output);
}

Expectation Layer::expectation() const {
  return expectChain(output, chain, [&](Extents index) {
    int64_t column = index.back();
    ExactSum sum;
    sum.add(bias.atOffset(column));
    for (int64_t k = 0; k < depth(); ++k) {
      index.back() = k;
      sum.add(source.at(index) * weightAt(*this, k, column));
    }
    return sum;
  });
}

} // namespace postfuse::bench
