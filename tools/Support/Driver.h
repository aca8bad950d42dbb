// What postfuse-run and postfuse-exec do once they have a function.

#ifndef POSTFUSE_SUPPORT_DRIVER_H
#define POSTFUSE_SUPPORT_DRIVER_H

#include "Core/Scalar/Array.h"
#include "Runtime/Execution/Backend.h"
#include "Support/CommandLine.h"
#include "Support/Report.h"

#include <functional>

namespace postfuse::tools {

/// A function to run.
struct Subject {
  /// For the reference target, its plan has the signature and no steps.
  std::shared_ptr<const Module> module;
  /// What it took to compile or load it.
  double seconds = 0;

  // The rest is there only if the function came from MLIR.

  /// Whether a call fails if some integer is out of range.
  bool takesIndices = false;
  /// The imported function as text, for `--explain`.
  std::string ops;
  std::function<std::vector<Array>(std::span<const Array>)> reference;
  /// Whether results are to be checked, so that `reference` gives error bounds.
  bool isChecked = false;
};

/// The back end that `line` names, which is noted in `report`.
std::unique_ptr<Backend> createBackend(const CommandLine &line, Report &report);

/// Throws Error if the flags contradict each other or the number of results.
void checkFlags(const CommandLine &line, size_t resultCount);

/// Throws Error unless `result`, the one numbered `index`, is what
/// `--expected-output` says, if it says anything.
void checkExpected(const CommandLine &line, size_t index, const Array &result,
                   bool signless);

/// Runs `subject`, and prints and writes all that `line` asks for.
void drive(const Subject &subject, const CommandLine &line);

} // namespace postfuse::tools

#endif // POSTFUSE_SUPPORT_DRIVER_H
