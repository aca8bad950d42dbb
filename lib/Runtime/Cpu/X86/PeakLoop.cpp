#include "Runtime/Cpu/Isa/PeakLoop.h"

#include "Runtime/Cpu/X86/Assembler.h"

namespace postfuse::cpu {

/// Returns the products that it adds to each lane of `sum`.
static int emitPeakProduct(Assembler &code, ElementType type,
                           const VectorRegister &sum,
                           const VectorRegister &factor,
                           const VectorRegister &temporary) {
  if (type == ElementType::BF16 && hasBf16(code.target)) {
    code.vdpbf16ps(sum, factor, factor);
    return 2;
  }
  if (isFloat(type)) {
    code.vfmadd231ps(sum, factor, factor);
    return 1;
  }
  if (hasVnni(code.target)) {
    code.vpdpbusd(sum, factor, factor,
                  hasAvx512(code.target) ? Xbyak::EvexEncoding
                                         : Xbyak::VexEncoding);
    return 4;
  }
  // `vpmaddubsw` does twice as many, but saturates.
  code.vpmaddwd(temporary, factor, factor);
  code.vpaddd(sum, sum, temporary);
  return 2;
}

PeakLoop generatePeakLoop(const Target &target, ElementType type) {
  // So many hide the start of the threads.
  constexpr int iterations = 100'000;
  // More than the latency times the ports of any current core.
  const int sums = target.vectorRegisters * 3 / 4;
  Assembler code(target);
  for (int index = 0; index < target.vectorRegisters; ++index)
    code.vxorps(code.vector(index), code.vector(index), code.vector(index));
  code.mov(code.eax, iterations);
  code.align(cacheLineBytes);
  int products = 0;
  code.repeat(code.rax, [&] {
    for (int index = 0; index < sums; ++index)
      products += emitPeakProduct(code, type, code.vector(index),
                                  code.vector(sums), code.vector(sums + 1));
  });
  code.leave();
  return {code.finish(), 2.0 * iterations * products * target.lanes()};
}

} // namespace postfuse::cpu
