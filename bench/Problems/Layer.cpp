#include "Problems/Layer.h"

#include <cmath>
#include <numbers>

namespace postfuse::bench {
namespace {

using Kind = PostOp::Kind;

/// The root mean square of the elements of Tensor::random.
double typicalMagnitude(ElementType type) {
  double largest =
      isFloat(type) ? 1 : std::ldexp(1, bitWidth(type) - isSignedInteger(type));
  return largest / std::numbers::sqrt3;
}

/// A float as MLIR reads it.
std::string literal(float value) { return std::to_string(value); }

void write(GraphWriter &writer, const PostOp &op) {
  GraphWriter::Value x = writer.current();
  auto eltwise = [&](std::string_view algorithm, const std::string &numbers) {
    writer.add(x.type, "eltwise ", algorithm, " ", x.name, numbers, " : ",
               x.type);
  };
  auto binary = [&](std::string_view kind) {
    GraphWriter::Value y = writer.argument(*op.operand);
    writer.add(x.type, "binary ", kind, " ", x.name, ", ", y.name, " : ",
               x.type, ", ", y.type, " -> ", x.type);
  };
  switch (op.kind) {
  case Kind::Relu:
    return eltwise("relu", "");
  case Kind::Gelu:
    return eltwise("gelu_erf", "");
  case Kind::Linear:
    return eltwise("linear",
                   " alpha " + literal(op.alpha) + " beta " + literal(op.beta));
  case Kind::Add:
    return binary("add");
  case Kind::Multiply:
    return binary("mul");
  case Kind::Prelu:
    return binary("prelu");
  case Kind::Sum: {
    GraphWriter::Value old = writer.argument(*op.operand);
    return writer.add(x.type, "sum ", x.name, ", ", old.name, " scale ",
                      literal(op.alpha), " : ", x.type, ", ", old.type);
  }
  case Kind::Select: {
    GraphWriter::Value condition = writer.argument(*op.condition);
    GraphWriter::Value y = writer.argument(*op.operand);
    return writer.add(x.type, "select ", condition.name, ", ", x.name, ", ",
                      y.name, " : ", condition.type, ", ", x.type, ", ", y.type,
                      " -> ", x.type);
  }
  }
}

double apply(const PostOp &op, double x, const Extents &index) {
  double y = op.operand ? op.operand->at(index) : 0;
  switch (op.kind) {
  case Kind::Relu:
    return std::max(x, 0.0);
  case Kind::Gelu:
    return x / 2 * (1 + std::erf(x / std::numbers::sqrt2));
  case Kind::Linear:
    return op.alpha * x + op.beta;
  case Kind::Add:
    return x + y;
  case Kind::Multiply:
    return x * y;
  case Kind::Prelu:
    return x >= 0 ? x : x * y;
  case Kind::Sum:
    return x + op.alpha * y;
  case Kind::Select:
    return op.condition->at(index) != 0 ? x : y;
  }
  __builtin_unreachable();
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

Layer Layer::random(const Precision &precision, const Extents &extents,
                    PostOp::Kind activation) {
  constexpr int64_t int4GroupSize = 128;
  // A sixth of the range of s8.
  constexpr double typicalIntegerOutput = 20;

  Extents sourceShape(extents.begin(), extents.end() - 1);
  int64_t depth = sourceShape.back();
  int64_t columns = extents.back();
  Extents outputShape = sourceShape;
  outputShape.back() = columns;
  float scale = (isFloat(precision.output) ? 1 : typicalIntegerOutput) /
                (std::sqrt(depth) * typicalMagnitude(precision.source) *
                 typicalMagnitude(precision.weights));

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
  for (const PostOp &op : chain)
    write(writer, op);
  return writer.finish(output);
}

Expectation Layer::expectation() const {
  constexpr int64_t sampleLimit = 256;
  // Of the terms' magnitudes: room for f32 sums in any order, and for either
  // side's approximation of an activation.
  constexpr double relativeSlack = 1e-5;

  std::optional<Tensor> initial;
  for (const PostOp &op : chain)
    if (op.kind == Kind::Sum)
      initial = op.operand;
  Expectation expected(output, initial);
  for (int64_t position : samplePositions(output.count(), sampleLimit)) {
    int64_t row = position / columns();
    int64_t column = position % columns();
    double value = bias.atOffset(column);
    double magnitude = std::abs(value);
    for (int64_t k = 0; k < depth(); ++k) {
      double term =
          source.atOffset(row * depth() + k) * weightAt(*this, k, column);
      value += term;
      magnitude += std::abs(term);
    }
    Extents index = output.indexOf(position);
    for (const PostOp &op : chain)
      value = apply(op, value, index);
    expected.add(output.type, output.offsetOf(index), value,
                 relativeSlack * magnitude);
  }
  return expected;
}

} // namespace postfuse::bench
