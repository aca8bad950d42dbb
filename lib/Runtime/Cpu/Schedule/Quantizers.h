// A quantizer divides, rounds, adds a zero point and saturates. It has only a
// few results, so its clamps can come first, which leaves a dividend that
// neither overflows nor is NaN:
//
//   saturate(round(relu(x) / s) + z)  =>  int(round(clamp(x, a, b) / s)) + z
//
// A multiplication by 1 / s and two fused multiply-adds then give the exact
// quotient (Brisebarre, Muller and Raina, 2004). One that underflows may be
// wrong, but still rounds to 0. So no result changes.

#ifndef POSTFUSE_RUNTIME_CPU_SCHEDULE_QUANTIZERS_H
#define POSTFUSE_RUNTIME_CPU_SCHEDULE_QUANTIZERS_H

#include "Core/Scalar/Program.h"

#include <map>
#include <optional>

namespace postfuse::cpu {

/// The least and the greatest value that an I32 can have.
struct Levels {
  int32_t low, high;

  /// An 8-bit type that holds them all, if there is one.
  std::optional<ElementType> fittingByte() const;
};

/// Rewrites the quantizers of `program` whose parameters are constants, and
/// renumbers `results`. It gives the levels of each, with its zero point and
/// without.
std::map<ValueId, Levels> shortenQuantizers(Program &program,
                                            std::span<ValueId> results);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_SCHEDULE_QUANTIZERS_H
