#ifndef POSTFUSE_ANALYSIS_INTERVAL_H
#define POSTFUSE_ANALYSIS_INTERVAL_H

#include "Graph/Ops.h"

#include "llvm/ADT/DynamicAPInt.h"

#include <string>

namespace postfuse {

/// Arithmetic on it never overflows, so whether an op does is a comparison.
using Integer = llvm::DynamicAPInt;

Integer powerOfTwo(int64_t exponent);
/// The value of `bits` in the scalar `type`.
Integer toInteger(const llvm::APInt &bits, mlir::Type type);
/// The value of a finite `number` that has no fraction.
Integer toInteger(double number);
/// `value / 2^amount`, rounded as a right shift does.
Integer shiftRight(const Integer &value, int64_t amount,
                   graph::Rounding rounding);

/// The integers from `low` to `high`, both included. Never empty.
struct Interval {
  Integer low;
  Integer high;

  /// All values of an integer scalar `type`.
  static Interval of(mlir::Type type);
  static Interval exactly(const Integer &value) { return {value, value}; }
  static Interval within(const Integer &limit) { return {-limit, limit}; }
  /// The integers around zero that a scalar `type` holds without a gap.
  static Interval exactIn(mlir::Type type);

  bool contains(const Interval &other) const {
    return low <= other.low && other.high <= high;
  }

  /// The least interval that contains both.
  Interval join(const Interval &other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }

  /// What the values become when they saturate at `bounds`.
  Interval clampedTo(const Interval &bounds) const {
    return {std::clamp(low, bounds.low, bounds.high),
            std::clamp(high, bounds.low, bounds.high)};
  }

  /// As in "[-128, 127]".
  std::string str() const;
};

inline Interval operator-(const Interval &x) { return {-x.high, -x.low}; }

inline Interval operator+(const Interval &x, const Interval &y) {
  return {x.low + y.low, x.high + y.high};
}

inline Interval operator-(const Interval &x, const Interval &y) {
  return x + -y;
}

Interval operator*(const Interval &x, const Interval &y);

} // namespace postfuse

#endif // POSTFUSE_ANALYSIS_INTERVAL_H
