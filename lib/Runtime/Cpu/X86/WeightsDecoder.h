#ifndef POSTFUSE_RUNTIME_CPU_X86_WEIGHTSDECODER_H
#define POSTFUSE_RUNTIME_CPU_X86_WEIGHTSDECODER_H

#include "Runtime/Cpu/X86/Assembler.h"

namespace postfuse::cpu {

/// Loads one vector of columns of step number `step` of the unit at `unit`, as
/// the dot instruction takes it. `parameters` is where the first zero point or
/// scale of those columns is.
void decodeWeights(Assembler &as, const PanelFormat &format,
                   const VectorRegister &result,
                   const VectorRegister &temporary, const Xbyak::RegExp &unit,
                   int step, const Xbyak::RegExp &parameters);

/// Readies `temporary` for any number of calls of decodeWeights().
void prepareDecoding(Assembler &as, const PanelFormat &format,
                     const VectorRegister &temporary);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_X86_WEIGHTSDECODER_H
