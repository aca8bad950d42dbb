#include "Problems/Convolution.h"

namespace postfuse::bench {
namespace {

using Kind = PostOp::Kind;
constexpr size_t firstSpatialAxis = 2;

PostOp makeStep(Kind kind, const Tensor &output) {
  PostOp op = {kind};
  // ReLU6, at a scale where it cuts some of the results.
  if (kind == Kind::Clip)
    op.beta = isFloat(output.type) ? 2 : 40;
  if (kind == Kind::Sum)
    op.alpha = isFloat(output.type) ? 1 : 0.125;
  if (kind == Kind::Sum || kind == Kind::Add)
    op.operand =
        Tensor::random(kind == Kind::Sum ? output.type : ElementType::F32,
                       output.shape, output.tag);
  return op;
}

/// The element of the source that the weight at `tap` meets for the output at
/// `index`; nothing in the padding.
std::optional<Extents> findSourceIndex(const Geometry &geometry,
                                       const Extents &index,
                                       const Extents &tap) {
  int64_t group = index[1] / (geometry.outputs / geometry.groups);
  Extents found = {0, group * (geometry.inputs / geometry.groups) + tap[1]};
  for (size_t axis = firstSpatialAxis; int64_t extent : geometry.image) {
    int64_t at = index[axis] * geometry.stride + tap[axis] - geometry.padding();
    if (at < 0 || at >= extent)
      return std::nullopt;
    found.push_back(at);
    ++axis;
  }
  return found;
}

} // namespace

Convolution Convolution::random(const Precision &precision,
                                const Geometry &geometry,
                                std::span<const Kind> steps) {
  Extents sourceShape = {1, geometry.inputs};
  Extents weightsShape = {geometry.outputs, geometry.inputs / geometry.groups};
  Extents outputShape = {1, geometry.outputs};
  int64_t depth = weightsShape.back();
  for (int64_t extent : geometry.image) {
    sourceShape.push_back(extent);
    weightsShape.push_back(geometry.window);
    outputShape.push_back(ceilDiv(extent, geometry.stride));
    depth *= geometry.window;
  }
  float scale = precision.weightScale(depth);
  std::string tag = std::string("acde", 1 + geometry.image.size()) + 'b';
  bool isQuantized = !isFloat(precision.weights);
  // A quantized network keeps what cannot be negative in unsigned bytes.
  bool isUnsigned = isQuantized && !steps.empty() &&
                    (steps.back() == Kind::Relu || steps.back() == Kind::Clip);

  Convolution layer = {
      .geometry = geometry,
      .source = Tensor::random(precision.source, sourceShape, tag),
      .weights = isQuantized ? Tensor::random(precision.weights, weightsShape)
                             : Tensor::randomFloats(weightsShape, -scale, scale,
                                                    precision.weights),
      .bias = Tensor::random(ElementType::F32, {geometry.outputs}),
      .output = Tensor(isUnsigned ? ElementType::U8 : precision.output,
                       outputShape, tag)};
  if (isQuantized)
    layer.scales =
        Tensor::randomFloats({geometry.outputs}, scale / 2, scale * 3 / 2);
  for (Kind kind : steps)
    layer.chain.push_back(makeStep(kind, layer.output));
  return layer;
}

Graph Convolution::graph() const {
  auto onEachAxis = [&](int64_t number) {
    std::string list = "[" + std::to_string(number);
    for (size_t axis = 1; axis < geometry.image.size(); ++axis)
      list += ", " + std::to_string(number);
    return list + "]";
  };
  GraphWriter writer(source);
  GraphWriter::Value x = writer.current();
  GraphWriter::Value w = writer.constant(weights);
  std::string clauses = writer.clause("bias", bias);
  clauses += writer.clause("weights_scale", scales);
  std::string padding = onEachAxis(geometry.padding());
  std::string sums = mlirTensorType(ElementType::F32, output.shape);
  writer.add(sums, "convolution ", x.name, ", ", w.name, " strides ",
             onEachAxis(geometry.stride), " low ", padding, " high ", padding,
             " groups ", geometry.groups, clauses, " : ", x.type, ", ", w.type,
             " -> ", sums);
  write(writer, chain);
  return writer.finish(output);
}

Expectation Convolution::expectation() const {
  int64_t depth = weights.count() / geometry.outputs;
  return expectChain(output, chain, [&](const Extents &index) {
    int64_t channel = index[1];
    double scale = scales ? scales->atOffset(channel) : 1;
    ExactSum sum;
    sum.add(bias.atOffset(channel));
    for (int64_t at = channel * depth; at < (channel + 1) * depth; ++at)
      if (auto read = findSourceIndex(geometry, index, weights.indexOf(at)))
        sum.add(source.at(*read) * weights.atOffset(at) * scale);
    return sum;
  });
}

} // namespace postfuse::bench
