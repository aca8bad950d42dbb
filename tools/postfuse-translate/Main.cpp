#include "Core/Support/Error.h"
#include "Support/OutputFiles.h"
#include "postfuse-translate/Translations.h"

using namespace postfuse;
using namespace postfuse::tools;

static void translate(const CommandLine &line) {
  if (line.fromOneDnn + line.toOneDnn + line.toX86 + line.toSpirv != 1)
    fail("expected a translation: one of --from-onednn, --to-onednn, --to-x86 "
         "and --to-spirv");
  if (!line.fromOneDnn && (line.check || line.bench || line.sample > 0))
    fail("--check, --bench and --sample need --from-onednn");
  if (line.toSpirv)
    return translateToSpirv(line);

  OutputFiles files;
  files.add(line.destination.empty() ? "-" : line.destination,
            [&](std::ostream &stream) {
              if (line.fromOneDnn)
                translateFromOneDnn(line, stream);
              else if (line.toOneDnn)
                translateToOneDnn(line, stream);
              else
                translateToX86(line, stream);
            });
  files.commit();
}

int main(int argc, char **argv) {
  using enum FlagGroup;
  return runTool({"postfuse-translate",
                  "Turns oneDNN's problems into MLIR, and MLIR into post-ops "
                  "or code.",
                  {Entry, Compiling, Translating, Writing, Trying, Checking},
                  translate},
                 argc, argv);
}
