#include "postfuse-run/MixedDriver.h"

#include "Compiler/Driver/Compiler.h"
#include "Compiler/Driver/Diagnostics.h"
#include "Compiler/Host/Engine.h"
#include "Support/Elements.h"
#include "Support/Npy.h"
#include "Support/OutputFiles.h"
#include "Support/Printing.h"
#include "ToRuntimeCalls/Classify.h"
#include "ToRuntimeCalls/Passes.h"
#include "postfuse-run/HostArrays.h"
#include "postfuse-run/PartRunner.h"

#include <csignal>
#include <cstdio>
#include <iostream>
#include <list>
#include <unistd.h>

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace postfuse::tools {
namespace {

/// Upstream's code checks neither indices nor divisors, and random arguments
/// are as likely to be wrong as right.
void reportFault(int signal) {
  // A failed `cf.assert` has printed its message, and then called abort().
  if (signal == SIGABRT)
    std::fflush(stdout);
  constexpr std::string_view message =
      "postfuse-run: error: the program faulted; host ops do not check "
      "indices, extents or divisors, so --input has to give valid ones\n";
  std::ignore = write(STDERR_FILENO, message.data(), message.size());
  _exit(1);
}

class MixedDriver {
public:
  MixedDriver(const ImportedFile &file, const CommandLine &line)
      : imported(*file.entry), line(line), entry(imported.function),
        signature(entry.getFunctionType()),
        whole{{.name = entry.getName().str()}, imported.remarks},
        report{.target = line.target,
               .hardware = "reference",
               .compileSeconds = file.seconds} {
    checkFlags(line, signature.getNumResults());
    for (Type type : signature.getResults())
      results.push_back(describeHostType(type));
    arguments = makeHostArguments(signature.getInputs(), line);
    if (line.inputs.empty() && takesIndices(entry))
      for (Array &array : arguments)
        if (!array.shape.empty())
          shrinkIndices(array);
    if (line.target != "reference")
      backend = createBackend(line, report);
  }

  void run() {
    if (line.explain)
      printExplanation(std::cout, line, printOps(imported), whole);
    listHostOps();
    Stopwatch compiling;
    compileParts();
    host::Engine engine(entry, PartRunner::entryPoints());
    report.compileSeconds += compiling.seconds();

    std::cout.flush();
    for (int signal : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV})
      std::signal(signal, reportFault);
    engine.invoke(arguments, results);
    present();
    if (line.bench)
      bench(engine);
    std::vector<Array> discarded = results;
    profileCalls(line, report, [&] { engine.invoke(arguments, discarded); });
    writeFiles();
  }

private:
  void listHostOps() {
    std::ostream &stream = line.explain ? std::cout : std::cerr;
    for (Operation *op : calls::findHostOps(*imported.module)) {
      stream << prefixOf(op->getLoc())
             << "host op: " << op->getName().getStringRef().str() << '\n';
      ++report.hostOps;
    }
    if (line.explain)
      stream << '\n';
  }

  /// Replaces each part with a call to a runner that has yet to get its code.
  std::list<OwningOpRef<ModuleOp>> outlineParts() {
    std::list<OwningOpRef<ModuleOp>> modules;
    // Parts arrive from the end of the program.
    auto addPart = [&](OwningOpRef<ModuleOp> module, const auto &) {
      modules.push_front(std::move(module));
      return parts.emplace_front(backend.get(), report).handle();
    };
    runStage(*imported.context, whole.remarks, [&] {
      PassManager passes(imported.context.get());
      passes.addPass(createToRuntimeCallsPass(addPart));
      return passes.run(*imported.module);
    });
    return modules;
  }

  void compileParts() {
    std::list<OwningOpRef<ModuleOp>> modules = outlineParts();
    for (auto [index, part, module] : llvm::enumerate(parts, modules)) {
      auto function = cast<func::FuncOp>(module->getBody()->front());
      function.setName("part_" + std::to_string(index));
      part.subject =
          compile({std::make_shared<ImportedFunction>(ImportedFunction{
                      imported.context, std::move(module), function})},
                  line);
      if (line.explain)
        printExplanation(std::cout, line, part.subject.ops,
                         *part.subject.module);
    }
  }

  void present() {
    llvm::for_each(results, extendItems);
    for (size_t index = line.outputs.size(); index < results.size(); ++index) {
      std::cout << "result " << index << ": ";
      printHostArray(std::cout, results[index], signature.getResult(index));
      std::cout << '\n';
    }
    for (auto [index, result] : llvm::enumerate(results))
      checkExpected(line, index, result,
                    getElementTypeOrSelf(signature.getResult(index))
                        .isSignlessIntOrIndex());
    int64_t calls = 0;
    for (PartRunner &part : parts) {
      part.stopObserving();
      calls += part.calls;
    }
    if (line.check)
      std::cout << "check: passed, in " << calls
                << (calls == 1 ? " call" : " calls") << " of our parts\n";
  }

  void bench(const host::Engine &engine) {
    std::vector<Array> discarded = results;
    report.timing = measure([&](int calls) {
      Stopwatch stopwatch;
      for (int call = 0; call < calls; ++call)
        engine.invoke(arguments, discarded);
      return stopwatch.seconds();
    });
    printTiming(std::cout, report, /*operations=*/0);
  }

  void writeFiles() {
    OutputFiles files;
    for (size_t index = 0; index < line.outputs.size(); ++index)
      files.add(line.outputs[index], [&](std::ostream &stream) {
        writeNpy(results[index], stream);
      });
    std::vector<ModuleRun> runs = {{&whole}};
    for (const PartRunner &part : parts)
      if (part.calls > 0)
        runs.push_back({part.subject.module.get(), part.symbols});
    if (!line.report.empty())
      files.add(line.report, [&](std::ostream &stream) {
        writeReport(stream, report, runs);
      });
    if (!line.trace.empty())
      files.add(line.trace,
                [&](std::ostream &stream) { stream << report.trace; });
    if (!line.html.empty())
      files.add(line.html, [&](std::ostream &stream) {
        std::vector<const Module *> modules = {&whole};
        for (const PartRunner &part : parts)
          modules.push_back(part.subject.module.get());
        runtime::writePage(stream, modules, report.kernelTimes);
      });
    files.commit();
  }

  const ImportedFunction &imported;
  const CommandLine &line;
  func::FuncOp entry;
  FunctionType signature;
  /// The name of the program, and the remarks of its import.
  Module whole;
  Report report;
  std::vector<Array> arguments;
  std::vector<Array> results;
  std::unique_ptr<Backend> backend;
  /// The program holds their addresses.
  std::list<PartRunner> parts;
};

} // namespace

void driveMixed(const ImportedFile &file, const CommandLine &line) {
  MixedDriver(file, line).run();
}

} // namespace postfuse::tools
