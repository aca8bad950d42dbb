#ifndef POSTFUSE_RUNTIME_CPU_X86_LANES_H
#define POSTFUSE_RUNTIME_CPU_X86_LANES_H

#include "Core/Scalar/Program.h"
#include "Runtime/Cpu/X86/VectorBlock.h"

namespace postfuse::cpu {

/// A comparison of two vectors, which AVX-512 can put in a mask register.
struct Comparison {
  Primitive primitive;
  ScalarType type;
  Vector left, right;
};

constexpr bool takesTwoVectors(ScalarType type) { return bitWidth(type) == 64; }

/// One value of a scalar program, at as many indices as a vector has lanes.
///
/// An I1 is all ones or all zeros. An I64 or F64 takes two vectors: of each
/// four elements, `low` has the first two and `high` the others, which is how
/// the unpack instructions leave them.
struct Lanes {
  ScalarType type = ScalarType::I32;
  Vector low, high;

  // What is known about the value lets its users take shortcuts. A step that
  // all of them bypass is dropped.

  std::optional<uint64_t> constant;
  /// An I64 that is the sign extension of its low half.
  bool fitsInt32 = false;
  /// An 8-bit type that holds the value of this I32.
  std::optional<ElementType> fitsByte;
  /// The F32 that this is the rounding of.
  std::optional<Vector> unrounded;
  std::optional<Comparison> comparison;
  /// The low 16 bits of each lane of an I32, side by side.
  std::optional<Vector> words;
};

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_X86_LANES_H
