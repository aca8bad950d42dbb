#include "Core/File/ModuleFile.h"
#include "Core/Support/Error.h"
#include "Support/Driver.h"
#include "Support/Inputs.h"
#include "Support/Measure.h"

using namespace postfuse;
using namespace postfuse::tools;

static void execute(const CommandLine &line) {
  requireTarget(line);
  Stopwatch stopwatch;
  Input file(line.file, snapshotFile);
  auto module = std::make_shared<Module>(readModule(file.contents, file.name));
  const std::string &entry = line.compile.entry;
  if (!entry.empty() && entry != module->plan.name)
    fail("the module holds the function @", module->plan.name, ", not @",
         entry);
  drive({module, stopwatch.seconds()}, line);
}

int main(int argc, char **argv) {
  using enum FlagGroup;
  return runTool({"postfuse-exec",
                  "Runs a module file.",
                  {Entry, Target, Explaining, Trying, Running},
                  execute},
                 argc, argv);
}
