#include "Harness/Options.h"

#include "Core/Support/Error.h"

#include <algorithm>
#include <charconv>
#include <map>

namespace postfuse::bench {

const std::string_view Options::help =
    R"(usage: postfuse-bench [SET]... [FLAG]...

Runs postfuse and oneDNN in turns, checks both outputs, and compares their best
times. A ratio above 1 means that postfuse is ahead. Exits with 1 if a result of
postfuse is wrong.

  --rows=REGEX       only the rows with a match in their name
  --list             print the names of the rows, and run nothing
  --threads=N,...    the thread counts (default: 1,2)
  --isa=LEVEL        cap both sides: avx2, avx2-vnni, avx512, avx512-vnni or
                     avx512-bf16
  --quick            fewer and shorter turns
  --slow-peer        also time oneDNN where it has only reference code, which
                     takes many seconds a call, and on every broadcast
  --profile=SECONDS  run only postfuse, on the first row and thread count, in a
                     loop for a profiler
  --json=FILE        write all figures, with medians
  --markdown=FILE    write tables
  --chart=FILE       draw the ratios as SVG
)";

static int parseCount(std::string_view flag, std::string_view text) {
  int count = 0;
  const char *end = text.data() + text.size();
  if (std::from_chars(text.begin(), end, count).ptr != end || count <= 0)
    fail(flag, ": expected a positive number, got '", text, "'");
  return count;
}

static std::vector<int> parseCounts(std::string_view flag,
                                    const std::string &text) {
  std::vector<int> counts;
  std::istringstream items(text);
  for (std::string item; std::getline(items, item, ',');)
    if (int count = parseCount(flag, item); !std::ranges::count(counts, count))
      counts.push_back(count);
  return counts;
}

Options Options::parse(std::span<char *const> words) {
  Options options;
  const std::map<std::string_view, bool *> switches = {
      {"--quick", &options.quick},
      {"--slow-peer", &options.slowPeer},
      {"--list", &options.list},
      {"--help", &options.showHelp}};
  const std::map<std::string_view, std::string *> texts = {
      {"--rows", &options.rows},
      {"--isa", &options.isa},
      {"--json", &options.jsonFile},
      {"--markdown", &options.markdownFile},
      {"--chart", &options.chartFile}};

  for (std::string_view word : words) {
    std::string_view flag = word.substr(0, word.find('='));
    auto value = [&] {
      if (word.size() <= flag.size() + 1)
        fail("expected a value, as in ", flag, "=VALUE");
      return std::string(word.substr(flag.size() + 1));
    };
    if (!word.starts_with('-'))
      options.sets.emplace_back(word);
    else if (switches.contains(word))
      *switches.at(word) = true;
    else if (texts.contains(flag))
      *texts.at(flag) = value();
    else if (flag == "--threads")
      options.threadCounts = parseCounts(flag, value());
    else if (flag == "--profile")
      options.profileSeconds = parseCount(flag, value());
    else
      fail("unknown flag '", word, "'; see --help");
  }
  return options;
}

} // namespace postfuse::bench
