#ifndef POSTFUSE_CORE_SUPPORT_ARITHMETIC_H
#define POSTFUSE_CORE_SUPPORT_ARITHMETIC_H

#include <cstdint>

namespace postfuse {

inline constexpr int64_t cacheLineBytes = 64;

// Each takes a value that is not negative and a step that is positive.

constexpr int64_t ceilDiv(int64_t value, int64_t step) {
  return (value + step - 1) / step;
}

constexpr int64_t roundUp(int64_t value, int64_t step) {
  return ceilDiv(value, step) * step;
}

constexpr int64_t roundDown(int64_t value, int64_t step) {
  return value / step * step;
}

} // namespace postfuse

#endif // POSTFUSE_CORE_SUPPORT_ARITHMETIC_H
