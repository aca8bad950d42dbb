#include "Compiler/Driver/Compiler.h"
#include "Support/Frontend.h"
#include "ToRuntimeCalls/Classify.h"
#include "postfuse-run/MixedDriver.h"

using namespace postfuse::tools;

static void run(const CommandLine &line) {
  requireTarget(line, {"reference"});
  ImportedFile file = importFile(line);
  if (postfuse::calls::needsHost(file.entry->function))
    driveMixed(file, line);
  else
    drive(compile(file, line), line);
}

int main(int argc, char **argv) {
  using enum FlagGroup;
  return runTool(
      {"postfuse-run",
       "Compiles an MLIR file and runs it.",
       {Entry, Target, Compiling, Explaining, Trying, Running, Checking},
       run},
      argc, argv);
}
