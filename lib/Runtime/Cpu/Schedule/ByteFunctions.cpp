#include "Runtime/Cpu/Schedule/ByteFunctions.h"

#include "Core/Scalar/Evaluate.h"

#include <algorithm>
#include <set>

namespace postfuse::cpu {
namespace {

bool isByte(const std::map<ValueId, Levels> &levels, ValueId id) {
  const auto found = levels.find(id);
  return found != levels.end() &&
         found->second.high - found->second.low < ByteTable::size;
}

/// For each value, the earliest byte that it follows from alone, if any.
std::vector<std::optional<ValueId>>
findOrigins(const Program &program, const std::map<ValueId, Levels> &levels) {
  std::vector<std::optional<ValueId>> origins(program.size());
  for (ValueId id = 0; id < program.size(); ++id) {
    const Instruction &instruction = program[id];
    std::set<std::optional<ValueId>> ofInputs;
    for (const ValueId input : instruction.inputs())
      if (program[input].primitive != Primitive::Constant)
        ofInputs.insert(origins[input]);
    if (ofInputs.size() == 1 && !isLoad(instruction.primitive) &&
        !isReduction(instruction.primitive))
      origins[id] = *ofInputs.begin();
    if (!origins[id] && isByte(levels, id))
      origins[id] = id;
  }
  return origins;
}

/// The instructions that lead from `origin` to `last`, with the constants.
std::set<ValueId> findSteps(const Program &program, ValueId origin,
                            ValueId last) {
  std::set<ValueId> steps;
  for (std::vector pending = {last}; !pending.empty();) {
    const ValueId id = pending.back();
    pending.pop_back();
    if (id != origin && steps.insert(id).second)
      std::ranges::copy(program[id].inputs(), std::back_inserter(pending));
  }
  return steps;
}

ByteTable tabulate(const Program &program, const std::set<ValueId> &steps,
                   ValueId origin, Levels inputs, int32_t least) {
  ByteTable table{least};
  std::vector<uint64_t> bits(program.size());
  for (int32_t input = inputs.low; input <= inputs.high; ++input) {
    bits[origin] = uint32_t(input);
    for (const ValueId id : steps) {
      const auto [a, b, c] = program[id].operands;
      bits[id] =
          evaluate(program[id], program[a].type, {bits[a], bits[b], bits[c]});
    }
    table.excess[uint8_t(input)] = bits[*steps.rbegin()] - least;
  }
  return table;
}

} // namespace

std::map<ValueId, ByteTable>
tabulateByteFunctions(Program &program, std::span<const ValueId> results,
                      const std::map<ValueId, Levels> &levels,
                      size_t mostSteps) {
  std::map<ValueId, ByteTable> tables;
  const auto origins = findOrigins(program, levels);
  const auto isComputed = [&](ValueId id) {
    return program[id].primitive != Primitive::Constant;
  };
  std::vector<bool> isNeeded(program.size());
  for (const ValueId id : results)
    isNeeded[id] = true;
  for (ValueId id = program.size(); id-- > 0;) {
    if (!isNeeded[id])
      program[id] = {Primitive::Constant, program[id].type};
    else if (const auto origin = origins[id]; origin && isByte(levels, id))
      if (const std::set steps = findSteps(program, *origin, id);
          size_t(std::ranges::count_if(steps, isComputed)) > mostSteps) {
        tables[id] = tabulate(program, steps, *origin, levels.at(*origin),
                              levels.at(id).low);
        program[id] = {Primitive::Bitcast, ScalarType::I32, {*origin}};
      }
    for (const ValueId input : program[id].inputs())
      isNeeded[input] = true;
  }
  return tables;
}

} // namespace postfuse::cpu
