#include "Sides/OneDnn/Ways.h"

#include "Core/Support/Error.h"

#include <map>

// From the OpenMP that oneDNN links, which need not be this compiler's.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void omp_set_num_threads(int);

namespace postfuse::bench::onednn {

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

Description describe(const Tensor &tensor, Tag layout) {
  return {tensor.shape, dataTypeOf(tensor.type), layout};
}

static void append(dnnl::post_ops &chain, const PostOp &op,
                   const Description &operand) {
  using enum dnnl::algorithm;
  switch (op.kind) {
  case PostOp::Kind::Relu:
    return chain.append_eltwise(eltwise_relu, 0, 0);
  case PostOp::Kind::Gelu:
    return chain.append_eltwise(eltwise_gelu_erf, 0, 0);
  case PostOp::Kind::HardSwish:
    return chain.append_eltwise(eltwise_hardswish, 1.0F / 6, 0.5F);
  case PostOp::Kind::Clip:
    return chain.append_eltwise(eltwise_clip, op.alpha, op.beta);
  case PostOp::Kind::Linear:
    return chain.append_eltwise(eltwise_linear, op.alpha, op.beta);
  case PostOp::Kind::Add:
    return chain.append_binary(binary_add, operand);
  case PostOp::Kind::Multiply:
    return chain.append_binary(binary_mul, operand);
  case PostOp::Kind::Prelu: {
    int mask = 0;
    for (size_t axis = 0; axis < op.operand->shape.size(); ++axis)
      mask |= (op.operand->shape[axis] > 1) << axis;
    return chain.append_prelu(mask);
  }
  case PostOp::Kind::Sum:
    return chain.append_sum(op.alpha);
  case PostOp::Kind::Select:
    return chain.append_binary(binary_select, operand, describe(*op.condition));
  }
}

dnnl::post_ops describe(const Chain &chain, std::optional<Tag> layout) {
  dnnl::post_ops described;
  for (const PostOp &op : chain) {
    Description operand;
    if (op.operand)
      operand = layout ? describe(*op.operand, *layout) : describe(*op.operand);
    append(described, op, operand);
  }
  return described;
}

dnnl::primitive_attr defaultAttributes() {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

Ways::Ways(const Machine &machine) { omp_set_num_threads(machine.threads); }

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

} // namespace postfuse::bench::onednn
