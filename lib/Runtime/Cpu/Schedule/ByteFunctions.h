// A quantized model computes an activation from the levels of one quantizer,
// and quantizes that again, often several times in a row. All of that is a
// function of one byte, so a table of 256 bytes gives the same results.

#ifndef POSTFUSE_RUNTIME_CPU_SCHEDULE_BYTEFUNCTIONS_H
#define POSTFUSE_RUNTIME_CPU_SCHEDULE_BYTEFUNCTIONS_H

#include "Runtime/Cpu/Schedule/Quantizers.h"

namespace postfuse::cpu {

/// The function of an I32 that gives `least + excess[x & 255]`.
struct ByteTable {
  static constexpr int size = 256;

  int32_t least = 0;
  std::array<uint8_t, size> excess = {};
};

/// Finds the values of `levels` that follow from another of them alone, in more
/// than `mostSteps`. Each is left as an instruction whose one operand is that
/// other, and gets a table. What `results` then do not need becomes a constant.
std::map<ValueId, ByteTable>
tabulateByteFunctions(Program &program, std::span<const ValueId> results,
                      const std::map<ValueId, Levels> &levels,
                      size_t mostSteps);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_SCHEDULE_BYTEFUNCTIONS_H
