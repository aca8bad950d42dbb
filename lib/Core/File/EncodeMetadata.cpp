#include "Core/File/Metadata.h"

#include "Metadata_generated.h"

#include <tuple>

namespace postfuse {
namespace {

using flatbuffers::Offset;
using std::tuple;

class Encoder {
public:
  Encoder(const Module &module, std::span<const uint64_t> literalOffsets)
      : module(module), literalOffsets(literalOffsets) {}

  std::vector<std::byte> encodeModule();

private:
  /// The fields come in braces because those, unlike a call's arguments, are
  /// evaluated in order; so every compiler lays out the same bytes.
  template <typename Table, typename... Parameters, typename... Fields>
  Offset<Table> table(Offset<Table> (*create)(flatbuffers::FlatBufferBuilder &,
                                              Parameters...),
                      tuple<Fields...> fields) {
    auto call = [&](Fields... field) {
      return create(builder, static_cast<Parameters>(field)...);
    };
    return std::apply(call, fields);
  }

  template <typename Items> auto list(const Items &items) {
    std::vector<decltype(encode(items[0]))> encoded;
    encoded.reserve(items.size());
    for (const auto &item : items)
      encoded.push_back(encode(item));
    return builder.CreateVector(encoded);
  }

  template <typename Item> auto optional(const Item &item) {
    return item ? encode(*item) : decltype(encode(*item))();
  }

  uint32_t encode(uint32_t number) { return number; }
  int64_t encode(int64_t number) { return number; }

  Offset<flatbuffers::String> encode(const std::string &text) {
    return builder.CreateString(text);
  }

  Offset<schema::Monomial> encode(const Size::Monomial &monomial) {
    return table(schema::CreateMonomial,
                 tuple{monomial.coefficient, list(monomial.symbols)});
  }

  Offset<schema::Size> encode(const Size &size) {
    return table(schema::CreateSize,
                 tuple{size.constant(), list(size.monomials())});
  }

  Offset<schema::Field> encode(const Field &field) {
    return table(schema::CreateField,
                 tuple{field.axis, encode(field.unit), encode(field.extent)});
  }

  Offset<schema::Digit> encode(const Digit &digit) {
    return table(
        schema::CreateDigit,
        tuple{encode(digit.field), encode(digit.stride), list(digit.table)});
  }

  Offset<schema::Guard> encode(const Guard &guard) {
    return table(
        schema::CreateGuard,
        tuple{encode(guard.field), encode(guard.begin), encode(guard.end)});
  }

  Offset<schema::Indirection> encode(const Indirection &indirection) {
    return table(schema::CreateIndirection,
                 tuple{encode(indirection.stride), encode(indirection.extent)});
  }

  Offset<schema::Access> encode(const Access &access) {
    return table(schema::CreateAccess,
                 tuple{access.buffer, access.type, encode(access.map.base),
                       list(access.map.digits), list(access.map.guards),
                       optional(access.indirection), access.isFlag});
  }

  Offset<schema::Instruction> encode(const Instruction &instruction) {
    auto [first, second, third] = instruction.operands;
    return table(schema::CreateInstruction,
                 tuple{instruction.primitive, instruction.type, first, second,
                       third, instruction.immediate});
  }

  Offset<schema::Store> encode(const Store &store) {
    return table(schema::CreateStore, tuple{encode(store.access), store.value});
  }

  Offset<schema::ClearedBytes> encode(const ClearedBytes &cleared) {
    return table(
        schema::CreateClearedBytes,
        tuple{cleared.buffer, encode(cleared.offset), encode(cleared.count)});
  }

  Offset<schema::Contraction> encode(const Contraction &contraction) {
    return table(schema::CreateContraction,
                 tuple{contraction.accumulator, encode(contraction.source),
                       encode(contraction.weights),
                       optional(contraction.weightsZeroPoint),
                       optional(contraction.weightsScale),
                       contraction.dequantizedType, contraction.precision});
  }

  Offset<schema::Kernel> encode(const Kernel &kernel) {
    flatbuffers::Optional<uint8_t> algorithm;
    if (kernel.algorithm)
      algorithm = static_cast<uint8_t>(*kernel.algorithm);
    return table(schema::CreateKernel,
                 tuple{list(kernel.loops), kernel.reducedAxes,
                       optional(kernel.contraction), list(kernel.loads),
                       list(kernel.program), list(kernel.stores),
                       list(kernel.cleared), algorithm});
  }

  Offset<schema::Step> encode(const Step &step) {
    return table(schema::CreateStep,
                 tuple{encode(step.kernel), step.once, list(step.absorbed),
                       encode(step.location)});
  }

  Offset<schema::Block> encode(const Layout::Block &block) {
    return table(schema::CreateBlock, tuple{block.axis, block.extent});
  }

  Offset<schema::Layout> encode(const Layout &layout) {
    return table(schema::CreateLayout,
                 tuple{list(layout.order), list(layout.blocks),
                       list(std::vector<int64_t>()), list(layout.strides)});
  }

  Offset<schema::Buffer> encode(const Buffer &buffer) {
    return table(schema::CreateBuffer,
                 tuple{buffer.role, buffer.type, buffer.signless,
                       buffer.constant, list(buffer.shape),
                       encode(buffer.layout), encode(buffer.footprint),
                       literalOffsets[&buffer - module.plan.buffers.data()],
                       buffer.literal.bytes.size()});
  }

  Offset<schema::ArgumentExtent> encode(const ArgumentExtent &extent) {
    return table(schema::CreateArgumentExtent,
                 tuple{extent.argument, extent.axis});
  }

  Offset<schema::Quotient> encode(const Quotient &quotient) {
    return table(schema::CreateQuotient,
                 tuple{encode(quotient.dividend), encode(quotient.divisor)});
  }

  Offset<schema::ArgumentValue> encode(const ArgumentValue &value) {
    return table(schema::CreateArgumentValue,
                 tuple{value.argument, value.element, value.negated});
  }

  Offset<schema::TensorStride> encode(const TensorStride &stride) {
    return table(schema::CreateTensorStride,
                 tuple{stride.ofResult, stride.number, stride.axis});
  }

  Offset<schema::Symbol> encode(const Symbol &symbol) {
    return table(schema::CreateSymbol,
                 tuple{optional(std::get_if<ArgumentExtent>(&symbol)),
                       optional(std::get_if<Quotient>(&symbol)),
                       optional(std::get_if<ArgumentValue>(&symbol)),
                       optional(std::get_if<TensorStride>(&symbol))});
  }

  Offset<schema::Requirement> encode(const Requirement &requirement) {
    return table(schema::CreateRequirement,
                 tuple{encode(requirement.left), encode(requirement.right),
                       requirement.exact, encode(requirement.reason)});
  }

  Offset<schema::Condition> encode(const StepGroup::Condition &condition) {
    return table(schema::CreateCondition,
                 tuple{condition.buffer, condition.expected});
  }

  Offset<schema::Carry> encode(const StepGroup::Carry &carry) {
    return table(schema::CreateCarry, tuple{carry.state, carry.next});
  }

  Offset<schema::View> encode(const StepGroup::View &view) {
    return table(schema::CreateView,
                 tuple{view.buffer, view.whole, encode(view.offset),
                       encode(view.stride)});
  }

  Offset<schema::StepGroup> encode(const StepGroup &group) {
    return table(schema::CreateStepGroup,
                 tuple{group.begin, group.end, optional(group.count),
                       optional(group.condition), list(group.carries),
                       list(group.views), encode(group.location)});
  }

  Offset<schema::Check> encode(const Check &check) {
    return table(schema::CreateCheck,
                 tuple{check.flag, check.type, encode(check.message)});
  }

  Offset<schema::Plan> encode(const Plan &plan) {
    return table(schema::CreatePlan,
                 tuple{encode(plan.name), list(plan.symbols),
                       list(plan.requirements), list(plan.buffers),
                       list(plan.arguments), list(plan.results),
                       list(plan.steps), list(plan.groups), list(plan.checks)});
  }

  Offset<schema::Remark> encode(const Remark &remark) {
    return table(schema::CreateRemark,
                 tuple{remark.made, encode(remark.name),
                       encode(remark.location), encode(remark.reason)});
  }

  Offset<schema::MatrixShape> encode(const MatrixShape &shape) {
    return table(schema::CreateMatrixShape,
                 tuple{shape.type, shape.rows, shape.columns, shape.depth});
  }

  Offset<schema::DeviceNeeds> encode(const DeviceNeeds &needs) {
    return table(schema::CreateDeviceNeeds,
                 tuple{needs.invocations, needs.sharedBytes, needs.subgroupSize,
                       optional(needs.matrix), needs.doubles});
  }

  Offset<schema::Assumption> encode(const Assumption &assumption) {
    return table(schema::CreateAssumption,
                 tuple{encode(assumption.size), assumption.multipleOf,
                       assumption.atMost});
  }

  Offset<schema::GridAxis> encode(const GridAxis &axis) {
    return table(schema::CreateGridAxis, tuple{encode(axis.extent), axis.tile});
  }

  Offset<schema::ShaderParameter> encode(const ShaderParameter &parameter) {
    return table(schema::CreateShaderParameter,
                 tuple{parameter.kind, parameter.index});
  }

  Offset<schema::Rounds> encode(const Rounds &rounds) {
    return table(schema::CreateRounds, tuple{encode(rounds.extent), rounds.step,
                                             encode(rounds.scratchBytes)});
  }

  Offset<schema::Split> encode(const Split &split) {
    return table(schema::CreateSplit,
                 tuple{encode(split.extent), split.leastLength,
                       split.mostLength, split.groupsWanted,
                       split.mostPartsInLoopLimit, split.scratchBytesPerGroup,
                       split.passes, split.hasFinalRound});
  }

  Offset<schema::DeviceVariant> encode(const DeviceVariant &variant) {
    return table(schema::CreateDeviceVariant,
                 tuple{encode(variant.name), list(variant.words),
                       encode(variant.needs), list(variant.assumptions),
                       list(variant.grid), list(variant.parameters),
                       list(variant.tables), optional(variant.split),
                       optional(variant.rounds), variant.absorbedSteps});
  }

  Offset<schema::StepCode> encode(const std::vector<DeviceVariant> &variants) {
    return table(schema::CreateStepCode, tuple{list(variants)});
  }

  const Module &module;
  std::span<const uint64_t> literalOffsets;
  flatbuffers::FlatBufferBuilder builder;
};

std::vector<std::byte> Encoder::encodeModule() {
  builder.Finish(table(
      schema::CreateModule,
      tuple{encode(module.plan), list(module.remarks), list(module.deviceCode),
            list(module.argumentNames), list(module.resultNames)}));
  auto *bytes = reinterpret_cast<std::byte *>(builder.GetBufferPointer());
  return {bytes, bytes + builder.GetSize()};
}

} // namespace

std::vector<std::byte>
encodeMetadata(const Module &module, std::span<const uint64_t> literalOffsets) {
  return Encoder(module, literalOffsets).encodeModule();
}

} // namespace postfuse
