// Arithmetic on extents whose intermediate results could leave 64 bits.

#ifndef POSTFUSE_RUNTIME_CPU_SCHEDULE_ARITHMETIC_H
#define POSTFUSE_RUNTIME_CPU_SCHEDULE_ARITHMETIC_H

#include <cstdint>
#include <limits>
#include <numeric>

namespace postfuse::cpu {

/// Where part number `part` starts, if `total` is split evenly in `parts`.
inline int64_t startOfPart(int64_t total, int64_t part, int64_t parts) {
  if (int64_t product = 0; !__builtin_mul_overflow(total, part, &product))
      [[likely]]
    return product / parts;
  return __int128_t{total} * part / parts;
}

/// The least common multiple of two positive numbers or, if that is too large,
/// a number that is greater than any extent.
inline int64_t commonMultiple(int64_t a, int64_t b) {
  int64_t multiple = 0;
  return __builtin_mul_overflow(a / std::gcd(a, b), b, &multiple)
             ? std::numeric_limits<int64_t>::max()
             : multiple;
}

/// Calls `visit` with a zero of the unsigned type that is `bits` wide.
template <typename Visit> auto withUnsignedOfWidth(int bits, Visit visit) {
  switch (bits) {
  case 8:
    return visit(uint8_t{});
  case 16:
    return visit(uint16_t{});
  case 32:
    return visit(uint32_t{});
  default:
    return visit(uint64_t{});
  }
}

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_SCHEDULE_ARITHMETIC_H
