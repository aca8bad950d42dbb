#include "Core/File/Metadata.h"

#include "Core/Support/Error.h"
#include "Metadata_generated.h"

namespace postfuse {
namespace {

template <typename Enum>
Enum decodeEnum(uint8_t number, Enum last, std::string_view what) {
  if (number > static_cast<uint8_t>(last))
    fail("unknown ", what, " number ", unsigned{number});
  return static_cast<Enum>(number);
}

ElementType decodeElementType(uint8_t number) {
  return decodeEnum(number, static_cast<ElementType>(elementTraits.size() - 1),
                    "element type");
}

ScalarType decodeScalarType(uint8_t number) {
  return decodeEnum(number, lastScalarType, "scalar type");
}

/// Reads a FlatBuffer that has been verified, so required fields are there.
class Decoder {
public:
  explicit Decoder(const SharedBytes &constants) : constants(constants) {}

  Module decodeModule(const schema::Module *module) const;

private:
  /// A list that older files do not have is empty.
  template <typename Items> auto list(const Items *items) const {
    std::vector<decltype(decode(items->Get(0)))> decoded;
    if (!items)
      return decoded;
    // The verifier checks only the alignment of a vector's length.
    if constexpr (std::is_same_v<Items, flatbuffers::Vector<int64_t>>)
      if (items->size() &&
          reinterpret_cast<uintptr_t>(items->Data()) % alignof(int64_t) != 0)
        fail("its metadata has 64-bit numbers that are not aligned");
    decoded.reserve(items->size());
    for (auto item : *items)
      decoded.push_back(decode(item));
    return decoded;
  }

  template <typename Table> auto optional(const Table *table) const {
    return table ? std::optional(decode(table)) : std::nullopt;
  }

  uint32_t decode(uint32_t number) const { return number; }
  int64_t decode(int64_t number) const { return number; }
  std::string decode(const flatbuffers::String *text) const {
    return text->str();
  }

  Size decode(const schema::Size *size) const {
    Size sum = size->constant();
    for (const schema::Monomial *monomial : *size->monomials()) {
      Size term = monomial->coefficient();
      for (uint32_t symbol : *monomial->symbols())
        term = term * Size::symbol(symbol);
      sum = sum + term;
    }
    return sum;
  }

  Field decode(const schema::Field *field) const {
    return {field->axis(), decode(field->unit()), decode(field->extent())};
  }

  Digit decode(const schema::Digit *digit) const {
    return {decode(digit->field()), decode(digit->stride()),
            list(digit->entries())};
  }

  Guard decode(const schema::Guard *guard) const {
    return {decode(guard->field()), decode(guard->begin()),
            decode(guard->end())};
  }

  Indirection decode(const schema::Indirection *indirection) const {
    return {decode(indirection->stride()), decode(indirection->extent())};
  }

  Access decode(const schema::Access *access) const {
    return {access->buffer(),
            decodeElementType(access->type()),
            {decode(access->base()), list(access->digits()),
             list(access->guards())},
            optional(access->indirection()),
            access->is_flag()};
  }

  Instruction decode(const schema::Instruction *instruction) const {
    return {decodeEnum(instruction->primitive(), lastPrimitive, "primitive"),
            decodeScalarType(instruction->type()),
            {instruction->first(), instruction->second(), instruction->third()},
            instruction->immediate()};
  }

  Store decode(const schema::Store *store) const {
    return {decode(store->access()), store->value()};
  }

  ClearedBytes decode(const schema::ClearedBytes *cleared) const {
    return {cleared->buffer(), decode(cleared->offset()),
            decode(cleared->count())};
  }

  Contraction decode(const schema::Contraction *contraction) const {
    return {decodeScalarType(contraction->accumulator()),
            decode(contraction->source()),
            decode(contraction->weights()),
            optional(contraction->zero_point()),
            optional(contraction->scale()),
            decodeElementType(contraction->dequantized_type()),
            decodeEnum(contraction->precision(), Precision::Int8, "precision")};
  }

  Kernel decode(const schema::Kernel *kernel) const {
    std::optional<AxisAlgorithm> algorithm;
    if (kernel->algorithm())
      algorithm =
          decodeEnum(*kernel->algorithm(), AxisAlgorithm::Sort, "algorithm");
    return {list(kernel->loops()),           kernel->reduced_axes(),
            optional(kernel->contraction()), list(kernel->loads()),
            list(kernel->program()),         list(kernel->stores()),
            list(kernel->cleared()),         algorithm};
  }

  Step decode(const schema::Step *step) const {
    return {decode(step->kernel()), step->once(), list(step->absorbed()),
            decode(step->location())};
  }

  Layout::Block decode(const schema::Block *block) const {
    return {block->axis(), block->extent()};
  }

  Layout decode(const schema::Layout *layout) const {
    Shape strides = list(layout->strides());
    for (int64_t stride : list(layout->numeric_strides()))
      strides.emplace_back(stride);
    return {list(layout->order()), list(layout->blocks()), strides};
  }

  SharedBytes findLiteral(uint64_t offset, uint64_t bytes) const {
    size_t available = constants.bytes.size();
    if (offset > available || bytes > available - offset)
      fail("a literal of ", bytes, " bytes at offset ", offset,
           " lies outside the ", available, " bytes of constants");
    if (bytes == 0)
      return {};
    return {constants.bytes.subspan(offset, bytes), constants.owner};
  }

  Buffer decode(const schema::Buffer *buffer) const {
    return {decodeEnum(buffer->role(), Buffer::Role::Flag, "buffer role"),
            decodeElementType(buffer->type()),
            buffer->signless(),
            buffer->constant(),
            list(buffer->shape()),
            decode(buffer->layout()),
            decode(buffer->footprint()),
            findLiteral(buffer->literal_offset(), buffer->literal_bytes())};
  }

  Symbol decode(const schema::Symbol *symbol) const {
    if (const schema::ArgumentExtent *extent = symbol->extent())
      return ArgumentExtent{extent->argument(), extent->axis()};
    if (const schema::Quotient *quotient = symbol->quotient())
      return Quotient{decode(quotient->dividend()),
                      decode(quotient->divisor())};
    if (const schema::ArgumentValue *value = symbol->value())
      return ArgumentValue{value->argument(), value->element(),
                           value->negated()};
    if (const schema::TensorStride *stride = symbol->stride())
      return TensorStride{stride->of_result(), stride->number(),
                          stride->axis()};
    fail("a symbol has no definition");
  }

  Requirement decode(const schema::Requirement *requirement) const {
    return {decode(requirement->left()), decode(requirement->right()),
            requirement->exact(), decode(requirement->reason())};
  }

  StepGroup::Condition decode(const schema::Condition *condition) const {
    return {condition->buffer(), condition->expected()};
  }

  StepGroup::Carry decode(const schema::Carry *carry) const {
    return {carry->state(), carry->next()};
  }

  StepGroup::View decode(const schema::View *view) const {
    return {view->buffer(), view->whole(), decode(view->offset()),
            decode(view->stride())};
  }

  StepGroup decode(const schema::StepGroup *group) const {
    return {group->begin(),           group->end(),
            optional(group->count()), optional(group->condition()),
            list(group->carries()),   list(group->views()),
            decode(group->location())};
  }

  Check decode(const schema::Check *check) const {
    return {check->flag(), decodeElementType(check->type()),
            decode(check->message())};
  }

  Plan decode(const schema::Plan *plan) const {
    return {decode(plan->name()),       list(plan->symbols()),
            list(plan->requirements()), list(plan->buffers()),
            list(plan->arguments()),    list(plan->results()),
            list(plan->steps()),        list(plan->groups()),
            list(plan->checks())};
  }

  Remark decode(const schema::Remark *remark) const {
    return {remark->made(), decode(remark->name()), decode(remark->location()),
            decode(remark->reason())};
  }

  MatrixShape decode(const schema::MatrixShape *shape) const {
    return {decodeElementType(shape->type()), shape->rows(), shape->columns(),
            shape->depth()};
  }

  DeviceNeeds decode(const schema::DeviceNeeds *needs) const {
    return {needs->invocations(), needs->shared_bytes(), needs->subgroup_size(),
            optional(needs->matrix()), needs->doubles()};
  }

  Assumption decode(const schema::Assumption *assumption) const {
    return {decode(assumption->size()), assumption->multiple_of(),
            assumption->at_most()};
  }

  GridAxis decode(const schema::GridAxis *axis) const {
    return {decode(axis->extent()), axis->tile()};
  }

  ShaderParameter decode(const schema::ShaderParameter *parameter) const {
    return {decodeEnum(parameter->kind(), ShaderParameter::lastKind,
                       "shader parameter kind"),
            parameter->index()};
  }

  Rounds decode(const schema::Rounds *rounds) const {
    return {decode(rounds->extent()), rounds->step(),
            decode(rounds->scratch_bytes())};
  }

  Split decode(const schema::Split *split) const {
    return {decode(split->extent()),
            split->least_length(),
            split->most_length(),
            split->groups_wanted(),
            split->most_parts_in_loop_limit(),
            split->scratch_bytes_per_group(),
            split->passes(),
            split->has_final_round()};
  }

  DeviceVariant decode(const schema::DeviceVariant *variant) const {
    return {decode(variant->name()),     list(variant->words()),
            decode(variant->needs()),    list(variant->assumptions()),
            list(variant->grid()),       list(variant->parameters()),
            list(variant->tables()),     optional(variant->split()),
            optional(variant->rounds()), variant->absorbed_steps()};
  }

  std::vector<DeviceVariant> decode(const schema::StepCode *code) const {
    return list(code->variants());
  }

  const SharedBytes &constants;
};

Module Decoder::decodeModule(const schema::Module *module) const {
  return {decode(module->plan()), list(module->remarks()),
          list(module->device_code()), list(module->argument_names()),
          list(module->result_names())};
}

} // namespace

Module decodeMetadata(std::span<const std::byte> metadata,
                      const SharedBytes &constants) {
  if (metadata.size() >= FLATBUFFERS_MAX_BUFFER_SIZE)
    fail("expected less than 2 GiB of metadata, got ", metadata.size(),
         " bytes");
  // The schema has no cycle, so it bounds the depth by itself.
  constexpr flatbuffers::uoffset_t anyDepth = 64;
  flatbuffers::Verifier verifier(
      reinterpret_cast<const uint8_t *>(metadata.data()), metadata.size(),
      anyDepth,
      /*max_tables=*/metadata.size() / sizeof(flatbuffers::soffset_t));
  if (!schema::VerifyModuleBuffer(verifier))
    fail("its metadata is not a well-formed FlatBuffer");
  return Decoder(constants).decodeModule(schema::GetModule(metadata.data()));
}

} // namespace postfuse
