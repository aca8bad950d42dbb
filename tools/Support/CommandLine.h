#ifndef POSTFUSE_SUPPORT_COMMANDLINE_H
#define POSTFUSE_SUPPORT_COMMANDLINE_H

#include "Compiler/Driver/Options.h"

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace postfuse::tools {

/// All that the command line of any tool can say.
struct CommandLine {
  /// `-` is standard input.
  std::string file;
  CompileOptions compile;
  std::string target = "cpu";
  std::string isa;
  std::string device;
  uint64_t threads = 0;
  uint64_t seed = 0;
  /// How many of a list's problems to take; 0 for all.
  uint64_t sample = 0;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> expectedOutputs;
  /// How far floats may lie from those; unset for the default of their type.
  std::optional<double> tolerance;
  std::string report;
  std::string trace;
  std::string html;
  /// What `-o` names.
  std::string destination;
  bool check = false;
  bool splitInputFile = false;
  bool bench = false;
  bool profile = false;
  bool explain = false;
  /// Whether the explanation may be longer than a screen.
  bool explainsAll = false;
  bool fromOneDnn = false;
  bool toOneDnn = false;
  bool toX86 = false;
  bool toSpirv = false;
};

/// Flags that tools take or leave together.
enum class FlagGroup : uint8_t {
  Entry,
  Target,
  Compiling,
  Explaining,
  /// What a run on random data takes.
  Trying,
  Running,
  Checking,
  Writing,
  Translating,
};

struct Tool {
  std::string_view name;
  std::string_view summary;
  std::vector<FlagGroup> flags;
  /// Throws to fail.
  void (*run)(const CommandLine &);
};

/// Throws Error unless the target is a back end or one of `others`.
void requireTarget(const CommandLine &line,
                   std::initializer_list<std::string_view> others = {});

/// Parses the command line and runs `tool`. Returns the exit status: 0, or 1
/// after a message on the standard error.
int runTool(const Tool &tool, int argc, char **argv);

} // namespace postfuse::tools

#endif // POSTFUSE_SUPPORT_COMMANDLINE_H
