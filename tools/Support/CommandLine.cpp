#include "Support/CommandLine.h"

#include "Core/Plan/TargetKinds.h"
#include "Core/Support/Error.h"
#include "Runtime/Vulkan/Backend.h"
#include "Support/OutputFiles.h"

#include <algorithm>
#include <charconv>
#include <csignal>
#include <functional>
#include <iomanip>
#include <iostream>

namespace postfuse::tools {
namespace {

using Action = std::function<void(std::string_view value)>;

struct Flag {
  FlagGroup group;
  std::string_view name;
  /// What the help calls its value; empty if it takes none.
  std::string_view value;
  std::string_view help;
  Action apply;
};

Action set(bool &option, bool to = true) {
  return [&option, to](std::string_view) { option = to; };
}

Action store(std::string &option) {
  return [&option](std::string_view value) { option = value; };
}

Action append(std::vector<std::string> &option) {
  return [&option](std::string_view value) { option.emplace_back(value); };
}

Action storeNumber(uint64_t &option, uint64_t least) {
  return [&option, least](std::string_view value) {
    auto [stop, error] = std::from_chars(value.begin(), value.end(), option);
    if (error != std::errc() || stop != value.end() || option < least)
      fail("expected a whole number of at least ", least, ", got '", value,
           "'");
  };
}

Action storeFraction(std::optional<double> &option) {
  return [&option](std::string_view value) {
    auto [stop, error] =
        std::from_chars(value.begin(), value.end(), option.emplace());
    if (error != std::errc() || stop != value.end() || !(*option >= 0))
      fail("expected a number of at least 0, got '", value, "'");
  };
}

/// Reads one command line. A flag that answers by itself, such as `--help`,
/// ends the reading.
class Parser {
public:
  explicit Parser(const Tool &tool) : tool(tool) {}

  /// Null if a flag has answered.
  const CommandLine *parse(std::span<char *> words) {
    bool flagsEnded = false;
    while (!words.empty() && !answered) {
      std::string_view word = words.front();
      words = words.subspan(1);
      if (flagsEnded || word == "-" || !word.starts_with('-'))
        takeFile(word);
      else if (word == "--")
        flagsEnded = true;
      else if (word == "--help" || word == "-h")
        printHelp();
      else if (word == "--version")
        answer("postfuse " POSTFUSE_VERSION "\n");
      else
        takeFlag(word, words);
    }
    if (answered)
      return nullptr;
    if (line.file.empty())
      fail("expected a file; see --help");
    return &line;
  }

private:
  bool takes(const Flag &flag) const {
    return std::ranges::count(tool.flags, flag.group) > 0;
  }

  void takeFile(std::string_view word) {
    if (!line.file.empty())
      fail("expected one file, got '", line.file, "' and '", word, "'");
    line.file = word;
  }

  /// The value follows a `=`, or is the first of the `rest`.
  void takeFlag(std::string_view word, std::span<char *> &rest) {
    std::string_view name = word.substr(0, word.find('='));
    auto flag = std::ranges::find(flags, name, &Flag::name);
    if (flag == flags.end())
      fail("unknown flag ", name, "; see --help");
    if (!takes(*flag))
      fail(name, " does not apply to this tool; see --help");

    std::string_view value;
    if (name != word) {
      if (flag->value.empty())
        fail(name, " takes no value");
      value = word.substr(name.size() + 1);
    } else if (!flag->value.empty() && !rest.empty()) {
      value = rest.front();
      rest = rest.subspan(1);
    }
    if (!flag->value.empty() && value.empty())
      fail(name, " needs a value: ", flag->value);
    try {
      flag->apply(value);
    } catch (const Error &error) {
      fail(name, ": ", error.what());
    }
  }

  void answer(std::string_view text) {
    std::cout << text;
    answered = true;
  }

  void printDevices() {
    std::ostringstream list;
    size_t number = 0;
    for (const std::string &device : vulkan::listDevices())
      list << number++ << ": " << device << '\n';
    answer(list.str());
  }

  void printHelp() {
    constexpr int usageColumns = 26;
    std::ostringstream help;
    help << "Usage: " << tool.name << " FILE [FLAG]...\n"
         << tool.summary << " A FILE of - is the standard input.\n\n";
    for (const Flag &flag : flags) {
      std::string usage(flag.name);
      if (!flag.value.empty())
        (usage += flag.name.starts_with("--") ? "=" : " ") += flag.value;
      if (takes(flag))
        help << "  " << std::left << std::setw(usageColumns) << usage
             << flag.help << '\n';
    }
    answer(help.str());
  }

  const Tool &tool;
  CommandLine line;
  bool answered = false;

  using enum FlagGroup;
  const std::vector<Flag> flags = {
      {Entry, "--entry", "NAME",
       "The function (default: main, or the only public one)",
       store(line.compile.entry)},
      {Target, "--target", "TARGET",
       "cpu (default), vulkan or, in postfuse-run, reference",
       store(line.target)},
      {Translating, "--from-onednn", "",
       "Import an ONEDNN_VERBOSE log or a benchdnn list", set(line.fromOneDnn)},
      {Translating, "--sample", "N", "Take N of its problems, chosen by --seed",
       storeNumber(line.sample, 1)},
      {Translating, "--to-onednn", "", "Print each chain as oneDNN post-ops",
       set(line.toOneDnn)},
      {Translating, "--to-x86", "", "Print the machine code of each kernel",
       set(line.toX86)},
      {Translating, "--to-spirv", "",
       "Write each shader into the folder that -o names", set(line.toSpirv)},
      {Writing, "-o", "PATH", "Where to write", store(line.destination)},
      {Compiling, "--no-fold", "", "Keep ops on constants as kernels",
       set(line.compile.foldConstants, false)},
      {Compiling, "--fast-math", "", "Let rewrites change how floats round",
       set(line.compile.fastMath)},
      {Compiling, "--precision", "NAME",
       "Let float products compute in bf16, or int8 by integer weights",
       [this](std::string_view name) {
         line.compile.precision = parsePrecision(name);
       }},
      {Compiling, "--force-shift-to-linear", "",
       "Turn shifts into linears without a proof",
       set(line.compile.forceShiftToLinear)},
      {Trying, "--isa", "LEVEL",
       "At most avx2, avx2-vnni, avx512, avx512-vnni or avx512-bf16",
       store(line.isa)},
      {Trying, "--threads", "N", "CPU threads (default: all usable cores)",
       storeNumber(line.threads, 1)},
      {Running, "--device", "DEVICE",
       "A Vulkan device's number, or a part of its name", store(line.device)},
      {Running, "--list-devices", "", "List the Vulkan devices",
       [this](std::string_view) { printDevices(); }},
      {Running, "--input", "A.npy",
       "The next argument, or as 2xf32=1,2 (default: random data)",
       append(line.inputs)},
      {Trying, "--seed", "N", "The seed of the random data (default: 0)",
       storeNumber(line.seed, 0)},
      {Running, "--output", "R.npy", "The next result (default: print it)",
       append(line.outputs)},
      {Running, "--expected-output", "R.npy",
       "What the next result has to be, or as 2xf32=1,2",
       append(line.expectedOutputs)},
      {Running, "--tolerance", "T",
       "An expected float x may be off by T * (1 + |x|)",
       storeFraction(line.tolerance)},
      {Checking, "--split-input-file", "",
       "Run each part between lines of // -----", set(line.splitInputFile)},
      {Checking, "--check", "", "Compare with the reference interpreter",
       set(line.check)},
      {Trying, "--bench", "", "Time calls", set(line.bench)},
      {Running, "--profile", "", "Print the kernels by time",
       set(line.profile)},
      {Running, "--trace", "T.json", "Write the profile as a Chrome trace",
       store(line.trace)},
      {Explaining, "--explain", "", "Say on one screen what fused, and why not",
       set(line.explain)},
      {Explaining, "--explain-all", "", "List each kernel, remark and op",
       [this](std::string_view) { line.explain = line.explainsAll = true; }},
      {Explaining, "--html", "P.html",
       "Draw the kernels as a web page; --profile adds their times",
       store(line.html)},
      {Running, "--report", "R.json", "Write the kernels and times as JSON",
       store(line.report)},
  };
};

} // namespace

void requireTarget(const CommandLine &line,
                   std::initializer_list<std::string_view> others) {
  std::vector<std::string_view> targets(targetKinds.size());
  std::ranges::transform(targetKinds, targets.begin(), &TargetKind::name);
  targets.insert(targets.end(), others);
  if (std::ranges::count(targets, line.target) > 0)
    return;
  std::string known;
  for (std::string_view target : targets)
    (known += known.empty() ? "" : ", ") += target;
  fail("--target: expected one of ", known, ", got '", line.target, "'");
}

int runTool(const Tool &tool, int argc, char **argv) {
  // A closed pipe or a full quota is then a failed write like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  auto report = [&](const char *message) {
    std::cout.flush();
    std::cerr << tool.name << ": error: " << message << '\n';
    return 1;
  };
  try {
    Parser parser(tool);
    if (const CommandLine *line =
            parser.parse(std::span(argv, argc).subspan(argc > 0)))
      tool.run(*line);
    flushStandardOutput();
    return 0;
  } catch (const std::bad_alloc &) {
    return report("out of memory");
  } catch (const std::exception &error) {
    return report(error.what());
  }
}

} // namespace postfuse::tools
