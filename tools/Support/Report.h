#ifndef POSTFUSE_SUPPORT_REPORT_H
#define POSTFUSE_SUPPORT_REPORT_H

#include "Core/Plan/Module.h"
#include "Runtime/Explanation/Explanation.h"
#include "Support/CommandLine.h"
#include "Support/Measure.h"

#include <iosfwd>

namespace postfuse::tools {

/// What is known about a run besides its results.
struct Report {
  std::string target;
  /// The instruction set or the device in use.
  std::string hardware;
  /// On the CPU only.
  int threads = 0;
  /// From the file to code that is ready to run, without `bindSeconds`.
  double compileSeconds = 0;
  double bindSeconds = 0;
  std::optional<Timing> timing;
  /// The JSON of `--trace`.
  std::string trace;
  runtime::KernelTimes kernelTimes;
  size_t hostOps = 0;
};

/// A module that ran, and the symbols of its call.
struct ModuleRun {
  const Module *module = nullptr;
  std::span<const int64_t> symbols;
};

/// The line of `--bench`, for a report that has a timing.
void printTiming(std::ostream &stream, const Report &report, double operations);

/// If `line` asks for that, profiles `call` for about half a second. It prints
/// the table, and puts the trace and the kernels' times in `report`.
void profileCalls(const CommandLine &line, Report &report,
                  const std::function<void()> &call);

/// The JSON of `--report`. The first of `runs` is named after the entry.
void writeReport(std::ostream &stream, const Report &report,
                 std::span<const ModuleRun> runs);

} // namespace postfuse::tools

#endif // POSTFUSE_SUPPORT_REPORT_H
