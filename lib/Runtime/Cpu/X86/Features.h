#ifndef POSTFUSE_RUNTIME_CPU_X86_FEATURES_H
#define POSTFUSE_RUNTIME_CPU_X86_FEATURES_H

#include "Runtime/Cpu/Isa/Isa.h"

/// Lets the compiler use AVX2 in one function. Not doing so for whole files
/// keeps it out of the code that tells an older processor so.
#define AVX2_FUNCTION __attribute__((target("avx2")))
#define AVX512_FUNCTION __attribute__((target("avx512f,avx512dq")))

namespace postfuse::cpu {

/// The bits of Target::features. AVX2 with FMA and F16C is the floor.
enum Feature : uint8_t {
  /// F, BW, DQ and VL.
  Avx512 = 1,
  /// `vpdpbusd`, at the vector width in use.
  Vnni = 2,
  /// `vdpbf16ps` and VBMI.
  Bf16 = 4,
  /// A division of 16 floats takes as long as 11 multiplications.
  SlowDivider = 8,
};

inline bool hasAvx512(const Target &target) { return target.features & Avx512; }
inline bool hasVnni(const Target &target) { return target.features & Vnni; }
inline bool hasBf16(const Target &target) { return target.features & Bf16; }

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_X86_FEATURES_H
