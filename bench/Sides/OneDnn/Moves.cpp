#include "Core/Support/Error.h"
#include "Sides/OneDnn/Ways.h"

namespace postfuse::bench::onednn {
namespace {

/// Adds a reorder that divides by the move's scales, over the axes of `mask`.
void addReorder(Sequence &sequence, const Move &move, const dnnl::memory &from,
                const dnnl::memory &to, int mask) {
  dnnl::primitive_attr attributes = defaultAttributes();
  Arguments arguments = {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}};
  if (move.scales) {
    attributes.set_scales_mask(DNNL_ARG_DST, mask);
    arguments[DNNL_ARG_ATTR_SCALES | DNNL_ARG_DST] = sequence.view(
        *move.scales, describe(*move.scales).reshape({move.scales->count()}));
  }
  sequence.add(dnnl::reorder::primitive_desc(from, to, attributes), arguments);
}

/// A shuffle, a reorder, or one after the other.
Contender buildPrimitives(const Move &move) {
  Sequence sequence;
  dnnl::memory from = sequence.view(move.source);
  dnnl::memory to = sequence.view(move.output);
  bool reorders = from.get_desc() != to.get_desc();
  if (move.groups > 1) {
    dnnl::memory shuffled = reorders ? sequence.hold(from.get_desc()) : to;
    sequence.add(dnnl::shuffle_forward::primitive_desc(
                     engine(), inference, from.get_desc(), from.get_desc(),
                     Move::channelAxis,
                     move.source.shape[Move::channelAxis] / move.groups,
                     defaultAttributes()),
                 {{DNNL_ARG_SRC, from}, {DNNL_ARG_DST, shuffled}});
    from = shuffled;
  }
  if (reorders)
    addReorder(sequence, move, from, to, 1 << Move::channelAxis);
  return std::move(sequence).finish(move.groups == 1 ? "reorder"
                                    : reorders       ? "shuffle and reorder"
                                                     : "shuffle");
}

/// One reorder, between views in which the channels are two axes: the place in
/// a group, and the group.
Contender buildStridedReorder(const Move &move) {
  constexpr unsigned axis = Move::channelAxis;
  int64_t groupSize = move.source.shape[axis] / move.groups;
  Sequence sequence;
  auto split = [&](const Tensor &tensor, int64_t placeStep, int64_t groupStep) {
    Extents shape = tensor.shape;
    shape[axis] = move.groups;
    shape.insert(shape.begin() + axis, groupSize);
    Extents strides = tensor.strides();
    int64_t stride = strides[axis];
    strides[axis] = stride * groupStep;
    strides.insert(strides.begin() + axis, stride * placeStep);
    return sequence.view(tensor, {shape, dataTypeOf(tensor.type), strides});
  };
  addReorder(sequence, move, split(move.source, 1, groupSize),
             split(move.output, move.groups, 1), 0b11 << axis);
  return std::move(sequence).finish("strided reorder");
}

/// Only an RNN primitive can name a layout with compensation.
Description quantizedLayout(const RnnWeights &weights,
                            const dnnl::primitive_attr &attributes) {
  using enum dnnl::memory::format_tag;
  constexpr int64_t batch = 32;
  const Extents &shape = weights.source.shape;
  int64_t inputs = shape[2], gates = shape[3], outputs = shape[4];
  return dnnl::lstm_forward::primitive_desc(
             engine(), inference,
             dnnl::rnn_direction::unidirectional_left2right,
             {{1, batch, inputs}, DataType::u8, tnc}, {}, {},
             {shape, DataType::s8, anyLayout},
             {{1, 1, outputs, gates, outputs}, DataType::s8, anyLayout},
             {{1, 1, gates, outputs}, DataType::f32, ldgo},
             {{1, batch, outputs}, DataType::u8, tnc}, {}, {}, attributes)
      .weights_layer_desc();
}

} // namespace

Peer run(const Move &move, const Machine &machine) {
  // So the relu is free: the conversion saturates at 0.
  if (move.relu && move.output.type != ElementType::U8)
    fail("expected u8 after a relu, got ", nameOf(move.output.type));
  Ways ways(machine);
  ways.attempt([&] { ways.peer.ways.push_back(buildPrimitives(move)); });
  if (move.groups > 1 && move.source.layout.blocks.empty() &&
      move.output.layout.blocks.empty())
    ways.attempt([&] { ways.peer.ways.push_back(buildStridedReorder(move)); });
  return ways.peer;
}

Peer run(const RnnWeights &weights, const Machine &machine) {
  Ways ways(machine);
  ways.attempt([&] {
    constexpr int gatesAndOutputs = 0b11000;
    const auto *scales = reinterpret_cast<float *>(weights.scales.data());
    dnnl::primitive_attr attributes = defaultAttributes();
    attributes.set_rnn_data_qparams(1, 0);
    attributes.set_rnn_weights_qparams(
        gatesAndOutputs, {scales, scales + weights.scales.count()});

    Sequence sequence;
    dnnl::memory from = sequence.view(weights.source);
    dnnl::memory to = sequence.hold(quantizedLayout(weights, attributes));
    sequence.add(dnnl::reorder::primitive_desc(from, to, attributes),
                 {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}});
    ways.peer.ways.push_back(std::move(sequence).finish("reorder"));
    ways.peer.ways.back().isOpaque = true;
  });
  return ways.peer;
}

} // namespace postfuse::bench::onednn
