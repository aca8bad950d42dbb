#ifndef POSTFUSE_COMPILER_DRIVER_OPTIONS_H
#define POSTFUSE_COMPILER_DRIVER_OPTIONS_H

#include "Core/Plan/Precision.h"

#include <string>

namespace postfuse {

struct CompileOptions {
  /// The function to compile; empty for `main`, or the only public one.
  std::string entry;
  /// Rewrites may change how floats are rounded.
  bool fastMath = false;
  /// Shifts become linears without a proof that their input is in range.
  bool forceShiftToLinear = false;
  /// Work on constants alone is done once, and not in each call.
  bool foldConstants = true;
  /// The module gets SPIR-V, so that it also runs on Vulkan.
  bool deviceCode = false;
  /// That of each product that would have full precision.
  Precision precision = Precision::Full;
};

} // namespace postfuse

#endif // POSTFUSE_COMPILER_DRIVER_OPTIONS_H
