#ifndef POSTFUSE_RUNTIME_CPU_X86_TARGET_H
#define POSTFUSE_RUNTIME_CPU_X86_TARGET_H

#include <cstdint>
#include <string_view>

namespace postfuse::cpu {

/// The instructions that generated code may use, and the caches that schedules
/// are made for. AVX2 with FMA and F16C is the floor.
struct Target {
  /// F, BW, DQ and VL.
  bool avx512 = false;
  /// `vpdpbusd`, at the vector width in use.
  bool vnni = false;
  /// `vdpbf16ps` and VBMI.
  bool bf16 = false;
  int64_t level1Bytes = int64_t{32} << 10;
  int64_t level2Bytes = int64_t{512} << 10;
  int64_t level3Bytes = int64_t{16} << 20;

  /// This processor, using no more than the level named `cap`, if there is one.
  /// Throws Error for an unknown name, or a processor below the floor.
  static Target host(std::string_view cap = {});

  /// The name of the level in use, such as `avx512-vnni`.
  std::string_view level() const;

  int vectorBytes() const { return avx512 ? 64 : 32; }
  /// The 32-bit lanes in a vector.
  int lanes() const { return vectorBytes() / 4; }
  int vectorRegisters() const { return avx512 ? 32 : 16; }
};

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_X86_TARGET_H
