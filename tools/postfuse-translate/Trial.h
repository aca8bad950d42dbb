#ifndef POSTFUSE_TRANSLATE_TRIAL_H
#define POSTFUSE_TRANSLATE_TRIAL_H

#include "Compiler/Driver/Compiler.h"
#include "OneDnn/Problem.h"
#include "Runtime/Execution/Function.h"
#include "Support/Call.h"
#include "Support/CommandLine.h"

namespace postfuse::tools {

/// A oneDNN problem, compiled and bound to random data of its own extents.
/// Methods throw Error.
class Trial {
public:
  Trial(const onednn::Problem &problem,
        const std::shared_ptr<mlir::MLIRContext> &context, Backend &backend,
        const CommandLine &line);

  /// Throws if the result is not the reference interpreter's.
  void check() const;
  /// The least time that a call takes.
  double measureSeconds() const;

private:
  CompileOptions options;
  ImportedFunction imported;
  std::shared_ptr<const Module> module;
  std::vector<Array> arguments;
  Call call;
  runtime::Function function;
};

} // namespace postfuse::tools

#endif // POSTFUSE_TRANSLATE_TRIAL_H
