#include "Core/File/ModuleFile.h"
#include "Core/Support/Error.h"
#include "Runtime/Explanation/Explanation.h"
#include "Support/Frontend.h"
#include "Support/OutputFiles.h"
#include "Support/Printing.h"

#include <iostream>

using namespace postfuse;
using namespace postfuse::tools;

static void compile(const CommandLine &line) {
  requireTarget(line);
  if (line.destination.empty())
    fail("expected -o and the name of the module file");
  Subject subject = compileFile(line);
  if (line.explain)
    printExplanation(line.destination == "-" ? std::cerr : std::cout, line,
                     subject.ops, *subject.module);
  OutputFiles files;
  files.add(line.destination, [&](std::ostream &stream) {
    writeModule(*subject.module, stream);
  });
  if (!line.html.empty())
    files.add(line.html, [&](std::ostream &stream) {
      runtime::writePage(stream, std::array{subject.module.get()});
    });
  files.commit();
}

int main(int argc, char **argv) {
  using enum FlagGroup;
  return runTool({"postfuse-compile",
                  "Compiles an MLIR file into a module file.",
                  {Entry, Target, Compiling, Explaining, Writing},
                  compile},
                 argc, argv);
}
