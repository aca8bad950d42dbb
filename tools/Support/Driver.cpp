#include "Support/Driver.h"

#include "Core/Support/Error.h"
#include "Runtime/Api/Targets.h"
#include "Runtime/Cpu/Threads.h"
#include "Runtime/Execution/Function.h"
#include "Support/Arguments.h"
#include "Support/Call.h"
#include "Support/Compare.h"
#include "Support/Elements.h"
#include "Support/Literals.h"
#include "Support/Npy.h"
#include "Support/OutputFiles.h"
#include "Support/Printing.h"
#include "Support/Report.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <iostream>

namespace postfuse::tools {
namespace {

class Driver {
public:
  Driver(const Subject &subject, const CommandLine &line)
      : subject(subject), line(line), plan(subject.module->plan),
        arguments(plan, line, subject.takesIndices),
        report{.target = line.target, .compileSeconds = subject.seconds} {}

  void run() {
    if (line.target == "reference")
      runReference();
    else
      runCompiled();
    if (report.timing)
      printTiming(std::cout, report, countOperations(plan, arguments.symbols));
    writeFiles();
  }

private:
  void runReference() {
    report.hardware = "reference";
    present(subject.reference(arguments.arrays));
    if (line.bench)
      report.timing = measure([&](int calls) {
        Stopwatch stopwatch;
        for (int call = 0; call < calls; ++call)
          subject.reference(arguments.arrays);
        return stopwatch.seconds();
      });
  }

  void runCompiled() {
    std::unique_ptr<Backend> backend = createBackend(line, report);
    Call call(plan, arguments.arrays, arguments.symbols);

    Stopwatch binding;
    runtime::Function function(subject.module, *backend, call.arguments());
    report.bindSeconds = binding.seconds();
    Stopwatch preparing;
    function.prepare(call.arguments());
    report.compileSeconds += preparing.seconds();

    function.run(call.arguments(), call.results());
    for (size_t result = 0; line.check && result < plan.results.size();
         ++result)
      if (!call.hasCleanPadding(result))
        fail("check failed: the padding of result ", result, " is not zero");
    present(call.readResults());
    if (line.bench)
      report.timing = measure([&](int calls) {
        return function.time(call.arguments(), call.results(), calls);
      });
    profileCalls(line, report,
                 [&] { function.run(call.arguments(), call.results()); });
  }

  /// Keeps the results, and prints and checks them as asked.
  void present(std::vector<Array> computed) {
    results = std::move(computed);
    for (size_t index = line.outputs.size(); index < results.size(); ++index) {
      std::cout << "result " << index << ": ";
      printArray(std::cout, results[index],
                 plan.buffers[plan.results[index]].signless);
      std::cout << '\n';
    }
    for (size_t index = 0; index < results.size(); ++index)
      checkExpected(line, index, results[index],
                    plan.buffers[plan.results[index]].signless);
    if (line.check)
      check();
  }

  void check() const {
    std::vector<Array> expected = subject.reference(arguments.arrays);
    bool isExact = true;
    double largest = 0;
    for (size_t index = 0; index < results.size(); ++index) {
      if (std::optional<std::string> mismatch =
              findMismatch(results[index], expected[index]))
        fail("check failed: result ", index, ": ", *mismatch);
      isExact &= results[index].data == expected[index].data;
      largest =
          std::max(largest, largestDifference(results[index], expected[index]));
    }
    std::cout << "check: passed, ";
    if (isExact)
      std::cout << "identical to the reference\n";
    else
      std::cout << "within " << largest << " of the reference\n";
  }

  void writeFiles() const {
    OutputFiles files;
    for (size_t index = 0; index < line.outputs.size(); ++index)
      files.add(line.outputs[index], [&](std::ostream &stream) {
        writeNpy(results[index], stream);
      });
    if (!line.report.empty())
      files.add(line.report, [&](std::ostream &stream) {
        ModuleRun run = {subject.module.get(), arguments.symbols};
        writeReport(stream, report, {&run, 1});
      });
    if (!line.trace.empty())
      files.add(line.trace,
                [&](std::ostream &stream) { stream << report.trace; });
    if (!line.html.empty())
      files.add(line.html, [&](std::ostream &stream) {
        runtime::writePage(stream, std::array{subject.module.get()},
                           report.kernelTimes);
      });
    files.commit();
  }

  const Subject &subject;
  const CommandLine &line;
  const Plan &plan;
  Arguments arguments;
  Report report;
  std::vector<Array> results;
};

} // namespace

std::unique_ptr<Backend> createBackend(const CommandLine &line,
                                       Report &report) {
  PostfuseOptions options = {.target = line.target.c_str(),
                             .isa = line.isa.c_str(),
                             .device = line.device.c_str(),
                             .threads = line.threads};
  std::unique_ptr<Backend> backend = runtime::createBackend(options);
  report.hardware = backend->describe();
  if (line.target == "cpu")
    report.threads = line.threads ? line.threads : runtime::availableCores();
  return backend;
}

void checkFlags(const CommandLine &line, size_t resultCount) {
  if (!line.outputs.empty() && line.outputs.size() != resultCount)
    fail("expected an --output for each of the ", resultCount, " results, got ",
         line.outputs.size());
  if (!line.expectedOutputs.empty() &&
      line.expectedOutputs.size() != resultCount)
    fail("expected an --expected-output for each of the ", resultCount,
         " results, got ", line.expectedOutputs.size());
  if (!line.device.empty() && line.target != "vulkan")
    fail("--device needs --target=vulkan");
  if ((line.profile || !line.trace.empty()) && line.target == "reference")
    fail("--profile and --trace need kernels, and the reference has none");
}

void checkExpected(const CommandLine &line, size_t index, const Array &result,
                   bool signless) {
  if (line.expectedOutputs.empty())
    return;
  try {
    Array expected =
        readTensor(line.expectedOutputs[index], result.type, signless);
    for (size_t at = 0; isFloat(expected.type) && at < elementCount(expected);
         ++at) {
      // A few operations in a row each add their rounding.
      constexpr double steps = 128;
      double epsilon = epsilonOf(expected.type);
      double tolerance = line.tolerance.value_or(
          bitWidth(expected.type) < 32 ? epsilon : steps * epsilon);
      double value = valueAt(expected, at);
      expected.errorBounds.push_back(
          std::isfinite(value)
              ? static_cast<float>(std::min<double>(
                    tolerance * (1 + std::abs(value)), FLT_MAX))
              : 0);
    }
    if (std::optional<std::string> mismatch = findMismatch(result, expected))
      fail(*mismatch);
  } catch (const Error &error) {
    fail("--expected-output of result ", index, ": ", error.what());
  }
}

void drive(const Subject &subject, const CommandLine &line) {
  checkFlags(line, subject.module->plan.results.size());
  if (line.explain)
    printExplanation(std::cout, line, subject.ops, *subject.module);
  Driver(subject, line).run();
}

} // namespace postfuse::tools
