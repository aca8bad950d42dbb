#include "Core/Scalar/Reductions.h"

#include "Core/Scalar/Evaluate.h"

#include <limits>

namespace postfuse {

Primitive combinerOf(Primitive reduction, ScalarType type) {
  using enum Primitive;
  const bool real = isFloat(type);
  switch (reduction) {
  case ReduceAdd:
    return real ? FAdd : Add;
  case ReduceMul:
    return real ? FMul : Mul;
  case ReduceMin:
    return real ? FMin : MinSigned;
  default:
    return real ? FMax : MaxSigned;
  }
}

uint64_t identityOf(Primitive reduction, ScalarType type) {
  const bool real = isFloat(type);
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const uint64_t signBit = uint64_t{1} << (type == ScalarType::I64 ? 63 : 31);
  switch (reduction) {
  case Primitive::ReduceAdd:
    return 0;
  case Primitive::ReduceMul:
    return real ? realToBits(1, type) : 1;
  case Primitive::ReduceMin:
    return real ? realToBits(infinity, type) : signBit - 1;
  default:
    return real ? realToBits(-infinity, type) : signBit;
  }
}

} // namespace postfuse
