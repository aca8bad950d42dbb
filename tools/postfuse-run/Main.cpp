#include "Compiler/Driver/Compiler.h"
#include "Core/Support/Error.h"
#include "Support/Frontend.h"
#include "Support/Inputs.h"
#include "ToRuntimeCalls/Classify.h"
#include "postfuse-run/MixedDriver.h"

#include <algorithm>
#include <iostream>

using namespace postfuse::tools;

/// Calls `visit` with each line of `text`, without its end or outer spaces, and
/// with where the line begins.
static void forEachLine(llvm::StringRef text, auto visit) {
  for (llvm::StringRef rest = text; !rest.empty();
       rest = rest.split('\n').second)
    visit(rest.split('\n').first.trim(), rest.data() - text.data());
}

/// The values of the comments `// flag=value` in `text`.
static std::vector<std::string> findInComments(llvm::StringRef text,
                                               llvm::StringRef flag) {
  std::vector<std::string> values;
  forEachLine(text, [&](llvm::StringRef line, size_t) {
    if (line.consume_front("//"))
      if (auto [name, value] = line.ltrim().split('='); name == flag)
        values.push_back(value.str());
  });
  return values;
}

static void runText(std::string_view text, std::string_view name,
                    CommandLine line) {
  // What the file expects is for its own inputs only.
  if (line.inputs.empty()) {
    line.inputs = findInComments(text, "--input");
    if (line.expectedOutputs.empty())
      line.expectedOutputs = findInComments(text, "--expected-output");
  }
  ImportedFile file = importText(text, name, line);
  if (postfuse::calls::needsHost(file.entry->function))
    driveMixed(file, line);
  else
    drive(compile(file, line), line);
}

/// Runs every part of `file`, even if one fails.
static void runParts(const Input &file, const CommandLine &line) {
  constexpr std::string_view marker = "// -----";
  if (!line.outputs.empty() || !line.report.empty() || !line.trace.empty())
    postfuse::fail("--split-input-file would write each file of --output, "
                   "--report or --trace more than once");
  std::string_view text = file.text();
  std::vector<size_t> ends;
  forEachLine(text, [&](llvm::StringRef each, size_t begin) {
    if (std::string_view(each) == marker)
      ends.push_back(begin);
  });
  ends.push_back(text.size());
  size_t begin = 0;
  int failures = 0;
  for (size_t end : ends) {
    // Blank lines stand for the earlier parts, so that locations stay right.
    std::string part(std::ranges::count(text.substr(0, begin), '\n'), '\n');
    part += text.substr(begin, end - begin);
    try {
      runText(part, file.name, line);
    } catch (const postfuse::Error &error) {
      std::cout.flush();
      std::cerr << "postfuse-run: error: " << error.what() << '\n';
      ++failures;
    }
    if (end != text.size())
      std::cout << marker << '\n';
    begin = end;
  }
  if (failures > 0)
    postfuse::fail(failures, " of ", ends.size(), " parts failed");
}

static void run(const CommandLine &line) {
  requireTarget(line, {"reference"});
  Input file(line.file);
  line.splitInputFile ? runParts(file, line)
                      : runText(file.text(), file.name, line);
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
