#include "Core/Scalar/ProgramBuilder.h"

#include "Core/Scalar/Evaluate.h"
#include "Core/Scalar/Simplify.h"

#include <algorithm>

namespace postfuse {
namespace {

bool isCommutative(Primitive primitive) {
  using enum Primitive;
  switch (primitive) {
  case FAdd:
  case FMul:
  case FMulAdd: // In its factors.
  case FFusedMulAdd:
  case FMin:
  case FMax:
  case FEqual:
  case Add:
  case Mul:
  case MinSigned:
  case MaxSigned:
  case And:
  case Or:
  case Xor:
  case Equal:
    return true;
  default:
    return false;
  }
}

} // namespace

size_t ProgramBuilder::Hash::operator()(const Instruction &instruction) const {
  // FNV-1a, a field at a time.
  uint64_t hash = 0xCBF29CE484222325;
  auto mix = [&](uint64_t field) { hash = (hash ^ field) * 0x100000001B3; };
  mix(static_cast<uint64_t>(instruction.primitive));
  mix(static_cast<uint64_t>(instruction.type));
  std::ranges::for_each(instruction.operands, mix);
  mix(instruction.immediate);
  return hash;
}

Scalar ProgramBuilder::constant(ScalarType type, uint64_t bits) {
  return append({Primitive::Constant, type, {}, bits & allOnes(type)});
}

Scalar ProgramBuilder::f32(float value) {
  return constant(ScalarType::F32, floatToBits(value));
}

Scalar ProgramBuilder::i32(int32_t value) {
  return constant(ScalarType::I32, value);
}

Scalar ProgramBuilder::i64(int64_t value) {
  return constant(ScalarType::I64, value);
}

Scalar ProgramBuilder::input(Primitive primitive, ScalarType type,
                             unsigned index) {
  return append({primitive, type, {}, index});
}

Scalar ProgramBuilder::apply(Primitive primitive, ScalarType type,
                             std::initializer_list<Scalar> operands) {
  Instruction instruction{primitive, type};
  std::ranges::transform(operands, instruction.operands.begin(), &Scalar::id);
  return append(instruction);
}

Scalar ProgramBuilder::append(const Instruction &instruction) {
  auto isConstant = [&](ValueId id) {
    return program[id].primitive == Primitive::Constant;
  };
  Instruction canonical = instruction;
  std::span<ValueId> operands = canonical.inputs();

  if (!operands.empty() && !isReduction(canonical.primitive) &&
      !isLoad(canonical.primitive)) {
    if (std::ranges::all_of(operands, isConstant)) {
      std::array<uint64_t, 3> bits = {};
      std::ranges::transform(operands, bits.begin(),
                             [&](ValueId id) { return program[id].immediate; });
      return constant(canonical.type,
                      evaluate(canonical, program[operands[0]].type, bits));
    }
    if (isCommutative(canonical.primitive) && isConstant(operands[0]))
      std::swap(operands[0], operands[1]);
    if (std::optional<Scalar> simpler = simplify(*this, canonical))
      return *simpler;
  }

  auto [entry, isNew] = known.try_emplace(canonical, program.size());
  if (isNew)
    program.push_back(canonical);
  return {this, entry->second};
}

std::optional<uint64_t> ProgramBuilder::constantBits(Scalar value) const {
  const Instruction &instruction = program[value.id];
  if (instruction.primitive != Primitive::Constant)
    return std::nullopt;
  return instruction.immediate;
}

Program ProgramBuilder::extract(std::span<ValueId> results) const {
  std::vector<bool> isNeeded(program.size());
  for (ValueId result : results)
    isNeeded[result] = true;
  for (size_t id = program.size(); id-- > 0;)
    if (isNeeded[id])
      for (ValueId operand : program[id].inputs())
        isNeeded[operand] = true;

  Program extracted;
  std::vector<ValueId> renumbered(program.size());
  for (size_t id = 0; id < program.size(); ++id) {
    if (!isNeeded[id])
      continue;
    renumbered[id] = extracted.size();
    for (ValueId &operand : extracted.emplace_back(program[id]).inputs())
      operand = renumbered[operand];
  }
  for (ValueId &result : results)
    result = renumbered[result];
  return extracted;
}

} // namespace postfuse
