#ifndef POSTFUSE_EXPAND_BOUNDS_H
#define POSTFUSE_EXPAND_BOUNDS_H

#include "Core/Scalar/ProgramBuilder.h"

namespace postfuse {

/// Bounds on a value, both included. Integers are taken as signed.
struct Bounds {
  double low;
  double high;
  bool mayBeNaN = false;

  bool isWithin(double least, double greatest) const {
    return low >= least && high <= greatest;
  }
};

/// Bounds that follow from the last few instructions that lead to `value`. They
/// let a conversion leave out a clamp, a wrap or a test for NaN.
Bounds boundsOf(Scalar value);

} // namespace postfuse

#endif // POSTFUSE_EXPAND_BOUNDS_H
