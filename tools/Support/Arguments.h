#ifndef POSTFUSE_SUPPORT_ARGUMENTS_H
#define POSTFUSE_SUPPORT_ARGUMENTS_H

#include "Core/Plan/Plan.h"
#include "Core/Scalar/Array.h"
#include "Support/CommandLine.h"

namespace postfuse::tools {

/// The symbols under which `arguments` fit the signature of `plan`. Throws
/// Error if there are none.
std::vector<int64_t> symbolsFor(const Plan &plan,
                                std::span<const Array> arguments);

/// What `--input` names or else seeded random data, and the symbols under which
/// it fits the signature of `plan`.
struct Arguments {
  Arguments(const Plan &plan, const CommandLine &line);

  std::vector<Array> arrays;
  std::vector<int64_t> symbols;
};

} // namespace postfuse::tools

#endif // POSTFUSE_SUPPORT_ARGUMENTS_H
