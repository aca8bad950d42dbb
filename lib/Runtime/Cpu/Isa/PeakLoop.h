#ifndef POSTFUSE_RUNTIME_CPU_ISA_PEAKLOOP_H
#define POSTFUSE_RUNTIME_CPU_ISA_PEAKLOOP_H

#include "Core/Scalar/ElementType.h"
#include "Runtime/Cpu/Isa/CodeCache.h"

namespace postfuse::cpu {

/// A loop of independent multiply-accumulates in registers, which shows how
/// fast a core can be. It takes no arguments, and about 0.2 ms.
struct PeakLoop {
  SharedRoutine routine;
  /// The multiplications and additions in one run.
  double operations = 0;
};

/// It has the fastest instructions that are exact for a source of `type`.
PeakLoop generatePeakLoop(const Target &target, ElementType type);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_ISA_PEAKLOOP_H
