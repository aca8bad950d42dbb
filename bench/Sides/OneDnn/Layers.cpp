#include "Sides/OneDnn/Ways.h"

#include <algorithm>

namespace postfuse::bench::onednn {
namespace {

/// `tensor` with leading extents of 1, up to `rank`.
Description describeInRank(const Tensor &tensor, size_t rank) {
  Extents shape = tensor.shape;
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return describe(tensor).reshape(shape);
}

struct LayerWay {
  std::string_view name;
  bool isInnerProduct;
  /// The layout of two-dimensional weights.
  dnnl::memory::format_tag weights;
};

std::vector<LayerWay> waysOf(const Layer &layer) {
  using enum dnnl::memory::format_tag;
  std::vector<LayerWay> ways = {{"matmul", false, any}};
  if (layer.source.shape.size() > 2)
    return ways;
  // The inner product has no groups.
  bool hasGroups = layer.scales && layer.scales->shape.size() > 1;
  if (!hasGroups)
    ways.push_back({"inner product", true, any});
  // For these, it has kernels that only take plain weights.
  if (hasGroups || layer.source.shape[0] == 1) {
    ways.push_back({"matmul on KxN", false, ab});
    ways.push_back({"matmul on NxK", false, ba});
  }
  return ways;
}

dnnl::primitive_attr attributesOf(const Layer &layer, const LayerWay &way) {
  dnnl::primitive_attr attributes = defaultAttributes();
  int columns = way.isInnerProduct ? 1 : 1 << (layer.output.shape.size() - 1);
  if (layer.scales && layer.scales->shape.size() > 1) {
    attributes.set_scales(DNNL_ARG_WEIGHTS, columns | columns >> 1,
                          {layer.depth() / layer.scales->shape[0], 1});
    attributes.set_fpmath_mode(dnnl::fpmath_mode::strict,
                               /*apply_to_int=*/true);
  } else if (layer.scales) {
    attributes.set_scales_mask(DNNL_ARG_WEIGHTS, columns);
  }
  if (layer.zeroPoints)
    attributes.set_zero_points(DNNL_ARG_WEIGHTS, columns, {},
                               dataTypeOf(layer.zeroPoints->type));
  attributes.set_post_ops(describe(layer.chain));
  return attributes;
}

/// [K, N] weights as they lie in memory, in the axes that `way` gives them.
Description describeWeights(const Tensor &weights, const LayerWay &way,
                            size_t rank) {
  return way.isInnerProduct ? describe(weights).permute_axes({1, 0})
                            : describeInRank(weights, rank);
}

/// oneDNN has no reorder between two layouts of s4, but it has one from f32.
Tensor packableWeights(const Layer &layer) {
  if (bitWidth(layer.weights.type) != 4)
    return layer.weights;
  Tensor wide(ElementType::F32, layer.weights.shape);
  for (int64_t offset = 0, end = wide.count(); offset < end; ++offset)
    reinterpret_cast<float *>(wide.data())[offset] =
        layer.weights.atOffset(offset);
  return wide;
}

void pack(const Layer &layer, const LayerWay &way, dnnl::memory &packed) {
  Tensor weights = packableWeights(layer);
  dnnl::memory given(describeWeights(weights, way, layer.output.shape.size()),
                     engine(), weights.data());
  dnnl::reorder::primitive_desc reorder(given, packed, {},
                                        /*allow_empty=*/true);
  if (!reorder)
    throw dnnl::error(dnnl_runtime_error, "no reorder packs the weights");
  dnnl::reorder(reorder).execute(dnnl::stream(engine()), given, packed);
}

dnnl::primitive_desc describePrimitive(const Layer &layer,
                                       const LayerWay &way) {
  Description weights(
      describeWeights(layer.weights, way, layer.output.shape.size()).get_dims(),
      dataTypeOf(layer.weights.type), way.weights);
  if (way.isInnerProduct)
    return dnnl::inner_product_forward::primitive_desc(
        engine(), inference, describe(layer.source), weights,
        describe(layer.bias), describe(layer.output), attributesOf(layer, way));
  return dnnl::matmul::primitive_desc(
      engine(), describe(layer.source), weights,
      describeInRank(layer.bias, layer.output.shape.size()),
      describe(layer.output), attributesOf(layer, way));
}

Contender build(const Layer &layer, const LayerWay &way,
                const dnnl::primitive_desc &description) {
  Sequence sequence;
  dnnl::memory packed = sequence.hold(description.weights_desc(0));
  pack(layer, way, packed);

  Arguments arguments = {
      {DNNL_ARG_SRC, sequence.view(layer.source)},
      {DNNL_ARG_WEIGHTS, packed},
      {DNNL_ARG_BIAS, sequence.view(layer.bias, description.weights_desc(1))},
      {DNNL_ARG_DST, sequence.view(layer.output)}};
  auto pass = [&](int role, const std::optional<Tensor> &tensor) {
    if (tensor)
      arguments[role] = sequence.view(*tensor);
  };
  pass(DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS, layer.scales);
  pass(DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_WEIGHTS, layer.zeroPoints);
  for (size_t place = 0; place < layer.chain.size(); ++place) {
    const PostOp &op = layer.chain[place];
    int entry = DNNL_ARG_ATTR_MULTIPLE_POST_OP(place);
    if (op.kind == PostOp::Kind::Prelu)
      pass(entry | DNNL_ARG_WEIGHTS, op.operand);
    else if (op.kind != PostOp::Kind::Sum)
      pass(entry | DNNL_ARG_SRC_1, op.operand);
    pass(entry | DNNL_ARG_SRC_2, op.condition);
  }
  sequence.add(description, arguments);
  return std::move(sequence).finish(way.name);
}

} // namespace

Peer run(const Layer &layer, const Machine &machine, Admit admit) {
  Ways ways(machine);
  auto attempt = [&](const LayerWay &way, Admit level) {
    ways.attempt([&] {
      dnnl::primitive_desc description = describePrimitive(layer, way);
      if (ways.admits(description, level))
        ways.peer.ways.push_back(build(layer, way, description));
    });
  };
  for (const LayerWay &way : waysOf(layer))
    attempt(way, std::min(admit, Admit::Tuned));
  // Reference code runs only where there is nothing else, and in one way.
  if (ways.peer.ways.empty() && admit == Admit::All)
    attempt(waysOf(layer).front(), admit);
  return ways.peer;
}

Peer create(const Layer &layer, const Machine &machine) {
  Ways ways(machine);
  for (const LayerWay &way : waysOf(layer))
    ways.attempt([&] {
      dnnl::primitive_desc description = describePrimitive(layer, way);
      // A way on plain weights may have no code to generate before its call.
      if (way.weights != anyLayout || !ways.admits(description, Admit::Tuned))
        return;
      ways.peer.ways.push_back(
          {std::string(way.name) + " " + description.impl_info_str(),
           Pool::OpenMP, [layer, way](int64_t calls) {
             // As on our side, the release does not count.
             std::vector<dnnl::primitive> primitives;
             primitives.reserve(calls);
             tools::Stopwatch stopwatch;
             while (std::ssize(primitives) < calls)
               primitives.emplace_back(describePrimitive(layer, way));
             return stopwatch.seconds();
           }});
    });
  return ways.peer;
}

} // namespace postfuse::bench::onednn
