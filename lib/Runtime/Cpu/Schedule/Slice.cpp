#include "Runtime/Cpu/Schedule/Slice.h"

#include "Core/Index/Canonical.h"
#include "Core/Plan/Accesses.h"
#include "Core/Plan/TileCut.h"
#include "Core/Scalar/ScalarOps.h"
#include "Runtime/Cpu/Schedule/MapBuilder.h"

namespace postfuse::cpu {

Slice::Slice(const Kernel &whole, unsigned axis) : kernel(whole), axis(axis) {
  for (unsigned outer = 0; outer <= axis; ++outer)
    extents.push_back(whole.loops[outer].constant());
  kernel.cleared.clear();
  forEachAccess(kernel, [&](Access &access) {
    if (access.buffer != Access::noBuffer)
      access.buffer = addOperand(access);
  });
  addOrigins();
  if (kernel.contraction)
    for (const Access *weights : weightsOf(*kernel.contraction))
      parts[weights->buffer].isWeights = true;
}

unsigned Slice::addOperand(const Access &access) {
  Operand &operand =
      parts.emplace_back(Operand{access.buffer, byteSize(access.type, 1)});
  // All indices of a flag share one element.
  for (unsigned outer = 0; outer <= axis && !access.isFlag; ++outer)
    operand.terms.emplace_back(access.map, outer, extents[outer]);
  return parts.size() - 1;
}

/// load offset -> load offset + load origin
void Slice::addOrigins() {
  const auto needsOrigin = [&](const Access &load) {
    return load.buffer == Access::noBuffer && movesWithTiles(load, axis);
  };
  if (std::ranges::none_of(kernel.loads, needsOrigin))
    return;
  ProgramBuilder builder;
  const auto copy = [&](const Instruction &instruction) {
    const Scalar value = builder.append(instruction);
    if (instruction.primitive != Primitive::Load ||
        !needsOrigin(kernel.loads[instruction.immediate]))
      return value;
    const Access offsets = kernel.loads[instruction.immediate];
    kernel.loads.push_back(
        {addOperand(offsets), offsets.type, {.guards = offsets.map.guards}});
    return value + builder.input(Primitive::Load, instruction.type,
                                 kernel.loads.size() - 1);
  };
  setProgram(kernel, builder, copyProgram(kernel.program, copy));
}

int64_t Slice::offsetOf(const Operand &operand, int64_t matrix,
                        int64_t row) const {
  if (operand.terms.empty())
    return 0;
  int64_t offset = operand.terms[axis].at(row);
  for (unsigned outer = axis; outer-- > 0 && matrix != 0;) {
    offset += operand.terms[outer].at(matrix % extents[outer]);
    matrix /= extents[outer];
  }
  return offset;
}

Kernel Slice::withRows(int64_t rows) const {
  Kernel slice = kernel;
  std::fill_n(slice.loops.begin(), axis, 1);
  slice.loops[axis] = rows;
  forEachAccess(slice, [&](Access &access) {
    std::erase_if(access.map.digits,
                  [&](const Digit &digit) { return digit.field.axis < axis; });
    access.map = canonical(std::move(access.map), slice.loops);
  });
  return slice;
}

Kernel fillFirst(const Kernel &fill, int64_t count) {
  Kernel kernel = fill;
  kernel.loops = {count};
  kernel.stores.resize(1);
  kernel.stores.front().access.map = IndexMap::loop(0, count);
  return kernel;
}

} // namespace postfuse::cpu
