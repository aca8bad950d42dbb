#include "ToSPIRV/Emitter/Emitter.h"

#include "Core/Scalar/Evaluate.h"
#include "ToSPIRV/Emitter/EmitPrimitive.h"
#include "ToSPIRV/Emitter/Words.h"

#include <algorithm>
#include <bit>

namespace postfuse::shader {

static bool readsMemory(const Instruction &instruction,
                        const std::vector<Access> &loads) {
  if (isLoad(instruction.primitive))
    return loads[instruction.immediate].buffer != Access::noBuffer;
  // A contraction's sums.
  return instruction.inputs().empty() &&
         instruction.primitive != Primitive::Constant;
}

static bool isFloatArithmetic(Primitive primitive) {
  return primitive == Primitive::FAdd || primitive == Primitive::FSub ||
         primitive == Primitive::FMul || primitive == Primitive::FDiv ||
         primitive == Primitive::FMulAdd ||
         primitive == Primitive::FFusedMulAdd;
}

Emitter::Emitter(const Space &space, const std::vector<Access> &accesses,
                 const Program &program)
    : space(space), program(program) {
  for (const Access &access : accesses)
    loads.emplace_back(space, access);
  for (const Instruction &instruction : program) {
    auto inherits = [&](const std::vector<bool> &property) {
      return std::ranges::any_of(instruction.inputs(),
                                 [&](ValueId id) { return property[id]; });
    };
    approximate.push_back(instruction.primitive == Primitive::FMulAdd ||
                          inherits(approximate));
    fromMemory.push_back(readsMemory(instruction, accesses) ||
                         inherits(fromMemory));
    fromFloat.push_back(instruction.primitive == Primitive::FloatToInt ||
                        instruction.primitive == Primitive::FloatToHalf ||
                        (!isFloat(instruction.type) && inherits(fromFloat)));
  }
}

bool Emitter::needsHiding(ValueId operand, ValueId user) const {
  if (!isFloatArithmetic(program[user].primitive))
    return false;
  const Instruction &source = program[operand];
  if (source.primitive == Primitive::Constant)
    return bitsToReal(source.immediate, source.type) == 0;
  // The driver may work out an index. It is hidden only where it meets data.
  return !fromMemory[operand] && fromMemory[user];
}

unsigned Emitter::indexBudget() const {
  // Drivers take seconds to compile more, and an invocation has 255 registers.
  constexpr size_t instructions = 2048;
  constexpr size_t loadedValues = 128;
  return std::bit_floor(std::max<size_t>(
      1, std::min(instructions / std::max<size_t>(program.size(), 1),
                  loadedValues / std::max<size_t>(loads.size(), 1))));
}

Run Emitter::chooseRun(unsigned dimension) const {
  std::vector<View> views = loads;
  unsigned wholeWords = 1;
  for (const Store &store : space.kernel.stores) {
    const View &view = views.emplace_back(space, store.access);
    // Shorter runs of a sub-byte type have to be stored with atomics.
    if (bitWidth(view.type) < 8)
      wholeWords = std::min<unsigned>(view.contiguousCount(dimension),
                                      wordBits / bitWidth(view.type));
  }
  unsigned count = 1;
  unsigned limit = accessBits;
  for (const View &view : views) {
    count = std::max(count, view.contiguousCount(dimension));
    if (view.map.strideAlong(dimension) == 1)
      limit = std::min<unsigned>(limit, accessBits / bitWidth(view.type));
  }
  return {dimension, std::min(std::max(std::min(count, limit), wholeWords),
                              indexBudget())};
}

unsigned Emitter::chooseBatch(Run run, unsigned elements) const {
  return std::max(1U, std::min(elements, indexBudget()) / run.count);
}

Values Emitter::compute(ValueId id, const Point &point, size_t runNumber,
                        Run run, const Results &results) const {
  const Instruction &instruction = program[id];
  if (instruction.primitive == Primitive::Load)
    return loads[instruction.immediate].load(point, run);
  if (instruction.primitive == Primitive::Gather)
    return loads[instruction.immediate].load(
        point, run, results.at(instruction.operands[0])[runNumber]);
  Kind kind = kindOf(instruction.type);
  if (instruction.primitive == Primitive::Constant)
    return Values(run.count,
                  space.shader.constant(kind, instruction.immediate));
  Values lanes;
  for (unsigned lane = 0; lane < run.count; ++lane) {
    Values operands;
    for (ValueId operand : instruction.inputs()) {
      const Value &value = results.at(operand)[runNumber][lane];
      operands.push_back(needsHiding(operand, id) ? space.shader.hide(value)
                                                  : value);
    }
    // Lavapipe shortens a round trip. Through an integer it then gives -0 for
    // a small negative number, and through an f16 it may drop the rounding.
    if ((instruction.primitive == Primitive::IntToFloat ||
         instruction.primitive == Primitive::HalfToFloat) &&
        fromFloat[instruction.operands[0]])
      operands.front() = space.shader.hideInteger(operands.front());
    if (instruction.primitive == Primitive::FloatToDouble &&
        program[instruction.operands[0]].primitive == Primitive::DoubleToFloat)
      operands.front() = space.shader.hide(operands.front());
    lanes.push_back(
        emitPrimitive(instruction.primitive, kind, operands, !approximate[id]));
  }
  return lanes;
}

void Emitter::evaluate(std::span<const Point> points, Run run,
                       std::span<const ValueId> wanted,
                       Results &results) const {
  std::vector<bool> needed(program.size());
  for (ValueId id : wanted)
    needed[id] = true;
  for (ValueId id = program.size(); id-- > 0;) {
    needed[id] = needed[id] && !results.contains(id);
    if (needed[id])
      for (ValueId operand : program[id].inputs())
        needed[operand] = true;
  }

  for (ValueId id = 0; id < program.size(); ++id) {
    if (!needed[id])
      continue;
    for (size_t number = 0; number < points.size(); ++number)
      results[id].push_back(compute(id, points[number], number, run, results));
  }
}

void Emitter::store(std::span<const Point> points, Run run,
                    std::span<const Store> stores, Results &results) const {
  std::vector<ValueId> wanted;
  for (const Store &store : stores)
    wanted.push_back(store.value);
  evaluate(points, run, wanted, results);
  for (const Store &store : stores) {
    View view(space, store.access);
    for (size_t number = 0; number < points.size(); ++number)
      view.store(points[number], run, results.at(store.value)[number]);
  }
}

} // namespace postfuse::shader
