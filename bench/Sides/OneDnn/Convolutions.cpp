// oneDNN runs a convolution in each layout and with each implementation that it
// has. A network would stay in the best layout, so the reorders to and from it
// are not timed.

#include "Sides/OneDnn/Ways.h"

#include <algorithm>

namespace postfuse::bench::onednn {
namespace {

struct Layouts {
  Tag source;
  Tag output;
};

std::vector<Layouts> layoutsOf(const Convolution &layer) {
  using enum dnnl::memory::format_tag;
  bool isFlat = layer.geometry.image.size() == 1;
  std::vector<Layouts> all = {{any, any}};
  for (Tag layout : isFlat ? std::array{nwc, nCw16c, nCw8c}
                           : std::array{nhwc, nChw16c, nChw8c}) {
    all.push_back({layout, layout});
    // It has kernels of their own for a first layer's planes.
    if (layer.geometry.inputs <= 4)
      all.push_back({isFlat ? ncw : nchw, layout});
  }
  return all;
}

/// With groups, oneDNN's weights have an axis for them.
Description describeWeights(const Convolution &layer) {
  Extents shape = layer.weights.shape;
  if (int64_t groups = layer.geometry.groups; groups > 1) {
    shape.front() /= groups;
    shape.insert(shape.begin(), groups);
  }
  return describe(layer.weights).reshape(shape);
}

dnnl::primitive_desc describePrimitive(const Convolution &layer,
                                       const Layouts &layouts) {
  const Geometry &geometry = layer.geometry;
  dnnl::primitive_attr attributes = defaultAttributes();
  if (layer.scales)
    attributes.set_scales_mask(DNNL_ARG_WEIGHTS,
                               geometry.groups > 1 ? 0b11 : 0b1);
  attributes.set_post_ops(describe(layer.chain, layouts.output));
  Extents padding(geometry.image.size(), geometry.padding());
  return dnnl::convolution_forward::primitive_desc(
      engine(), inference, dnnl::algorithm::convolution_auto,
      describe(layer.source, layouts.source),
      {describeWeights(layer).get_dims(), dataTypeOf(layer.weights.type),
       anyLayout},
      describe(layer.bias), describe(layer.output, layouts.output),
      Extents(geometry.image.size(), geometry.stride), padding, padding,
      attributes);
}

void copy(dnnl::memory from, dnnl::memory to) {
  if (from.get_data_handle() != to.get_data_handle())
    dnnl::reorder(from, to).execute(dnnl::stream(engine()), from, to);
}

Contender build(const Convolution &layer,
                const dnnl::primitive_desc &description) {
  Sequence sequence;
  Arguments arguments;
  auto pass = [&](int role, const dnnl::memory &given) {
    Description wanted = description.query_md(dnnl::query::exec_arg_md, role);
    arguments[role] =
        wanted == given.get_desc() ? given : sequence.hold(wanted);
    copy(given, arguments[role]);
  };
  dnnl::memory output = sequence.view(layer.output);
  pass(DNNL_ARG_DST, output);
  pass(DNNL_ARG_SRC, sequence.view(layer.source));
  pass(DNNL_ARG_WEIGHTS, sequence.view(layer.weights, describeWeights(layer)));
  pass(DNNL_ARG_BIAS, sequence.view(layer.bias));
  if (layer.scales)
    arguments[DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS] =
        sequence.view(*layer.scales);
  for (size_t place = 0; place < layer.chain.size(); ++place)
    if (const PostOp &op = layer.chain[place];
        op.operand && op.kind != PostOp::Kind::Sum)
      pass(DNNL_ARG_ATTR_MULTIPLE_POST_OP(place) | DNNL_ARG_SRC_1,
           sequence.view(*op.operand));
  sequence.add(description, arguments);

  dnnl::memory own = arguments[DNNL_ARG_DST];
  Contender contender = std::move(sequence).finish(
      own == output ? "channels last" : "its own layout");
  contender.runForCheck = [=, time = contender.time] {
    copy(output, own);
    time(1);
    copy(own, output);
  };
  return contender;
}

} // namespace

Peer run(const Convolution &layer, const Machine &machine) {
  Ways ways(machine);
  std::vector<std::tuple<std::string, Description, Description>> seen;
  for (const Layouts &layouts : layoutsOf(layer))
    ways.attempt([&] {
      dnnl::primitive_desc description = describePrimitive(layer, layouts);
      do {
        decltype(seen)::value_type way = {description.impl_info_str(),
                                          description.src_desc(0),
                                          description.dst_desc(0)};
        if (std::ranges::count(seen, way) == 0 &&
            ways.admits(description, Admit::Tuned))
          ways.peer.ways.push_back(build(layer, description));
        seen.push_back(way);
      } while (description.next_impl());
    });
  return ways.peer;
}

} // namespace postfuse::bench::onednn
