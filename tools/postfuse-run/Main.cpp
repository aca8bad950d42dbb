#include "Support/Frontend.h"

using namespace postfuse::tools;

static void run(const CommandLine &line) {
  requireTarget(line, {"cpu", "vulkan", "reference"});
  drive(compileFile(line), line);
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
