// postfuse-run with two more targets, `linalg` and `linalg-unfused`. With them,
// `--check` compares the JIT with that route.

#include "Support/Frontend.h"
#include "ToLinalg/Runner/Route.h"

using namespace postfuse;
using namespace postfuse::tools;

static void run(const CommandLine &given) {
  requireTarget(given, {"cpu", "reference", "linalg", "linalg-unfused"});
  CommandLine line = given;
  bool takesRoute = given.target.starts_with("linalg");
  if (takesRoute)
    line.target = line.check ? "cpu" : "reference";
  ImportedFile file = importFile(line);
  Subject subject = compile(file, line);
  if (takesRoute)
    subject.reference =
        [&, interpret = subject.reference](std::span<const Array> arguments) {
          std::optional<CompileOptions> fusion;
          if (given.target == "linalg")
            fusion = line.compile;
          std::vector<Array> results =
              testing::LinalgRoute(*file.entry, fusion)
                  .run(arguments, llvm::CodeGenOptLevel::Default);
          if (line.check)
            for (auto [result, bounded] :
                 llvm::zip_equal(results, interpret(arguments)))
              result.errorBounds = bounded.errorBounds;
          return results;
        };
  drive(subject, line);
}

int main(int argc, char **argv) {
  using enum FlagGroup;
  return runTool({"linalg-run",
                  "Runs an MLIR file through the lowering to linalg.",
                  {Entry, Target, Compiling, Trying, Running, Checking},
                  run},
                 argc, argv);
}
