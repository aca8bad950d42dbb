#include "Sides/OneDnn.h"

#include "Core/Error.h"

#include <algorithm>
#include <map>
#include <oneapi/dnnl/dnnl.hpp>

// From the OpenMP that oneDNN links, which need not be this compiler's.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void omp_set_num_threads(int);

namespace postfuse::bench::onednn {
namespace {

using Description = dnnl::memory::desc;
using DataType = dnnl::memory::data_type;
using Arguments = std::unordered_map<int, dnnl::memory>;
constexpr auto anyLayout = dnnl::memory::format_tag::any;
constexpr auto inference = dnnl::prop_kind::forward_inference;

const dnnl::engine &engine() {
  static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  return cpu;
}

DataType dataTypeOf(ElementType type) {
  using enum ElementType;
  static const std::map<ElementType, DataType> types = {
      {F32, DataType::f32},      {F16, DataType::f16},
      {BF16, DataType::bf16},    {E4M3, DataType::f8_e4m3},
      {E5M2, DataType::f8_e5m2}, {S8, DataType::s8},
      {U8, DataType::u8},        {S4, DataType::s4},
      {Bool, DataType::s8}};
  return types.at(type);
}

Description describe(const Tensor &tensor) {
  if (tensor.layout.blocks.empty())
    return {tensor.shape, dataTypeOf(tensor.type), tensor.strides()};
  if (tensor.tag != "aBcd16b")
    fail("expected the blocked layout aBcd16b, got ", tensor.tag);
  return {tensor.shape, dataTypeOf(tensor.type),
          dnnl::memory::format_tag::aBcd16b};
}

/// `tensor` with leading extents of 1, up to `rank`.
Description describe(const Tensor &tensor, size_t rank) {
  Extents shape = tensor.shape;
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return describe(tensor).reshape(shape);
}

dnnl::primitive_attr defaultAttributes() {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

/// Primitives that run in order, and the memory that they use.
class Sequence {
public:
  dnnl::memory view(const Tensor &tensor, const Description &description) {
    tensors.push_back(tensor);
    return {description, engine(), tensor.data()};
  }
  dnnl::memory view(const Tensor &tensor) {
    return view(tensor, describe(tensor));
  }

  dnnl::memory hold(const Description &description) {
    heldBytes += description.get_size();
    held.push_back(allocate(description.get_size()));
    return {description, engine(), held.back().get()};
  }

  void add(const dnnl::primitive_desc_base &description, Arguments arguments) {
    if (description.scratchpad_desc().get_size() > 0)
      arguments[DNNL_ARG_SCRATCHPAD] = hold(description.scratchpad_desc());
    Step step = {dnnl::primitive(description.get())};
    for (const auto &[role, memory] : arguments)
      step.handles.push_back({role, memory.get()});
    step.arguments = std::move(arguments);
    implementations += steps.empty() ? "" : " + ";
    implementations += description.impl_info_str();
    steps.push_back(std::move(step));
  }

  Contender finish(std::string_view way) && {
    Contender contender = {.name = std::string(way) + " " + implementations,
                           .pool = Pool::OpenMP,
                           .heldBytes = heldBytes};
    contender.time = timerOf([self = std::move(*this)] { self.run(); });
    return contender;
  }

private:
  struct Step {
    dnnl::primitive primitive;
    Arguments arguments;
    /// For the C call, as the C++ one would allocate them each time.
    std::vector<dnnl_exec_arg_t> handles;
  };

  void run() const {
    for (const Step &step : steps)
      dnnl::error::wrap_c_api(
          dnnl_primitive_execute(step.primitive.get(), stream.get(),
                                 step.handles.size(), step.handles.data()),
          "could not run a primitive");
  }

  /// On the CPU, a primitive has finished when its call returns.
  dnnl::stream stream{engine()};
  std::vector<Step> steps;
  std::vector<Tensor> tensors;
  std::vector<std::shared_ptr<std::byte>> held;
  int64_t heldBytes = 0;
  std::string implementations;
};

/// Collects ways. oneDNN refuses one by throwing.
class Ways {
public:
  explicit Ways(const Machine &machine) {
    omp_set_num_threads(machine.threads);
  }

  template <typename Build> void attempt(Build build) {
    try {
      build();
    } catch (const dnnl::error &error) {
      if (peer.absence.empty())
        peer.absence = error.status == dnnl_unimplemented
                           ? "no implementation"
                           : std::string("refused: ") + error.what();
    }
  }

  /// Whether `description` may run. If not, the absence names it.
  bool admits(const dnnl::primitive_desc &description, Admit admit) {
    std::string name = description.impl_info_str();
    bool isReference = name.find("ref") != std::string::npos;
    if (admit == Admit::All || (admit == Admit::Tuned && !isReference))
      return true;
    peer.absence = name + (isReference ? " only, not timed" : ", not timed");
    return false;
  }

  Peer peer;
};

//===----------------------------------------------------------------------===//
// Layers
//===----------------------------------------------------------------------===//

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

void append(dnnl::post_ops &chain, const PostOp &op) {
  using enum dnnl::algorithm;
  switch (op.kind) {
  case PostOp::Kind::Relu:
    return chain.append_eltwise(eltwise_relu, 0, 0);
  case PostOp::Kind::Gelu:
    return chain.append_eltwise(eltwise_gelu_erf, 0, 0);
  case PostOp::Kind::Linear:
    return chain.append_eltwise(eltwise_linear, op.alpha, op.beta);
  case PostOp::Kind::Add:
    return chain.append_binary(binary_add, describe(*op.operand));
  case PostOp::Kind::Multiply:
    return chain.append_binary(binary_mul, describe(*op.operand));
  case PostOp::Kind::Prelu: {
    int mask = 0;
    for (size_t axis = 0; axis < op.operand->shape.size(); ++axis)
      mask |= (op.operand->shape[axis] > 1) << axis;
    return chain.append_prelu(mask);
  }
  case PostOp::Kind::Sum:
    return chain.append_sum(op.alpha);
  case PostOp::Kind::Select:
    return chain.append_binary(binary_select, describe(*op.operand),
                               describe(*op.condition));
  }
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
  dnnl::post_ops chain;
  for (const PostOp &op : layer.chain)
    append(chain, op);
  attributes.set_post_ops(chain);
  return attributes;
}

/// [K, N] weights as they lie in memory, in the axes that `way` gives them.
Description describe(const Tensor &weights, const LayerWay &way, size_t rank) {
  return way.isInnerProduct ? describe(weights).permute_axes({1, 0})
                            : describe(weights, rank);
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
  dnnl::memory given(describe(weights, way, layer.output.shape.size()),
                     engine(), weights.data());
  dnnl::reorder::primitive_desc reorder(given, packed, {},
                                        /*allow_empty=*/true);
  if (!reorder)
    throw dnnl::error(dnnl_runtime_error, "no reorder packs the weights");
  dnnl::reorder(reorder).execute(dnnl::stream(engine()), given, packed);
}

dnnl::primitive_desc describe(const Layer &layer, const LayerWay &way) {
  Description weights(
      describe(layer.weights, way, layer.output.shape.size()).get_dims(),
      dataTypeOf(layer.weights.type), way.weights);
  if (way.isInnerProduct)
    return dnnl::inner_product_forward::primitive_desc(
        engine(), inference, describe(layer.source), weights,
        describe(layer.bias), describe(layer.output), attributesOf(layer, way));
  return dnnl::matmul::primitive_desc(
      engine(), describe(layer.source), weights,
      describe(layer.bias, layer.output.shape.size()), describe(layer.output),
      attributesOf(layer, way));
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

//===----------------------------------------------------------------------===//
// Data movement
//===----------------------------------------------------------------------===//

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

void start(const std::string &isa) {
  static const std::map<std::string, dnnl::cpu_isa> levels = {
      {"avx2", dnnl::cpu_isa::avx2},
      {"avx2-vnni", dnnl::cpu_isa::avx2_vnni},
      {"avx512", dnnl::cpu_isa::avx512_core},
      {"avx512-vnni", dnnl::cpu_isa::avx512_core_vnni},
      {"avx512-bf16", dnnl::cpu_isa::avx512_core_bf16}};
  if (!isa.empty() &&
      (!levels.contains(isa) ||
       dnnl::set_max_cpu_isa(levels.at(isa)) != dnnl::status::success))
    fail("cannot hold oneDNN to the instruction set '", isa, "'");
  dnnl::set_primitive_cache_capacity(0);
}

std::string version() {
  const dnnl::version_t &number = *dnnl::version();
  return std::to_string(number.major) + "." + std::to_string(number.minor) +
         "." + std::to_string(number.patch);
}

Peer run(const Layer &layer, const Machine &machine, Admit admit) {
  Ways ways(machine);
  auto attempt = [&](const LayerWay &way, Admit level) {
    ways.attempt([&] {
      dnnl::primitive_desc description = describe(layer, way);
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
      dnnl::primitive_desc description = describe(layer, way);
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
               primitives.emplace_back(describe(layer, way));
             return stopwatch.seconds();
           }});
    });
  return ways.peer;
}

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
