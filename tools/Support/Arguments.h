#ifndef POSTFUSE_SUPPORT_ARGUMENTS_H
#define POSTFUSE_SUPPORT_ARGUMENTS_H

#include "Core/Plan/Plan.h"
#include "Core/Scalar/Array.h"
#include "Support/CommandLine.h"

namespace postfuse::tools {

/// What `--input` names or else seeded random data, and the symbols under which
/// it fits the signature of `plan`.
struct Arguments {
  /// `takesIndices` says so of a function whose plan is only its signature.
  Arguments(const Plan &plan, const CommandLine &line,
            bool takesIndices = false);

  std::vector<Array> arrays;
  std::vector<int64_t> symbols;
};

} // namespace postfuse::tools

#endif // POSTFUSE_SUPPORT_ARGUMENTS_H
