#ifndef POSTFUSE_RUN_PARTRUNNER_H
#define POSTFUSE_RUN_PARTRUNNER_H

#include "Runtime/Execution/Frame.h"
#include "Support/Driver.h"
#include "Support/Report.h"

#include "llvm/ADT/StringMap.h"

namespace postfuse::tools {

/// Stands in for the runtime library behind one part of a mixed program, so
/// that the part can run on any target, be checked and be reported.
class PartRunner {
public:
  /// Without a `backend`, the reference computes the part.
  PartRunner(Backend *backend, Report &report)
      : backend(backend), report(report) {}

  /// What the program embeds instead of a module file.
  std::string handle();
  /// The functions of postfuse/mlir_calls.h, for programs with such handles.
  static llvm::StringMap<void *> entryPoints();

  /// Later calls are neither checked nor counted.
  void stopObserving() { isObserved = false; }

  Subject subject;
  /// The calls so far, and the symbols of the first.
  int64_t calls = 0;
  std::vector<int64_t> symbols;

private:
  template <void (PartRunner::*Method)(const runtime::Frame &)>
  static PostfuseError *enter(const PostfuseMemRef *site,
                              const PostfuseMemRef *handle,
                              const PostfuseMemRef *frame);

  void measure(const runtime::Frame &frame);
  void run(const runtime::Frame &frame);
  void check(const runtime::Frame &frame) const;
  const runtime::Function &bound(const runtime::Frame &frame);
  std::vector<Array> interpret(const runtime::Frame &frame) const;

  Backend *backend;
  Report &report;
  std::optional<runtime::Function> function;
  bool isObserved = true;
};

} // namespace postfuse::tools

#endif // POSTFUSE_RUN_PARTRUNNER_H
