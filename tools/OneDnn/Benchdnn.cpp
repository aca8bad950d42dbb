// benchdnn's batch files. An option holds until it is set again or reset, and
// a problem stands for every combination of the options' values.

#include "Core/Support/Error.h"
#include "OneDnn/Readers.h"
#include "OneDnn/Text.h"

#include <algorithm>
#include <fstream>

namespace postfuse::onednn {
namespace {

constexpr size_t nestingLimit = 32;
/// Of the files that a list includes, each as often as it does so.
constexpr uintmax_t includedBytesLimit = 64 << 20;

/// They say how benchdnn runs a problem, and not what it computes.
constexpr auto ignoredOptions =
    std::to_array<std::string_view>({"allow-enum-tags-only",
                                     "canonical",
                                     "cold-cache",
                                     "cpu-isa-hints",
                                     "cross-engine",
                                     "ctx-exe",
                                     "ctx-init",
                                     "engine",
                                     "fast-ref",
                                     "fix-times-per-prb",
                                     "global-impl",
                                     "global-skip-impl",
                                     "impl",
                                     "inplace",
                                     "max-ms-per-prb",
                                     "mem-check",
                                     "memory-kind",
                                     "mode",
                                     "mode-modifier",
                                     "perf-template",
                                     "repeats-per-prb",
                                     "skip-impl",
                                     "summary",
                                     "verbose"});

struct Word {
  std::string text;
  size_t line = 0;
};

/// The words outside comments. A list of values goes on after a backslash.
std::vector<Word> readWords(std::string_view text) {
  std::vector<Word> words;
  size_t number = 0;
  bool isContinued = false;
  for (std::string_view line : split(text, '\n')) {
    ++number;
    for (std::string_view word : splitWords(line)) {
      if (word.starts_with('#'))
        break;
      bool continues = word.ends_with('\\');
      word.remove_suffix(continues);
      if (isContinued && !word.starts_with("--"))
        words.back().text += word;
      else if (!word.empty())
        words.push_back({std::string(word), number});
      isContinued = continues && !words.empty() &&
                    (words.back().text.ends_with(',') ||
                     words.back().text.ends_with('+'));
    }
  }
  return words;
}

/// Whether `text` has a match for `pattern`, in which `.*` is any text and `|`
/// separates alternatives. Throws Error for the rest of a regular expression.
bool matches(std::string_view pattern, std::string_view text) {
  return std::ranges::any_of(split(pattern, '|'), [&](std::string_view rest) {
    size_t position = 0;
    while (!rest.empty() && position != std::string_view::npos) {
      std::string_view part = rest.substr(0, rest.find(".*"));
      if (part.find_first_of(".*+?^$\\([{") != std::string_view::npos)
        fail("expected only text, '.*' and '|' in --match, got ",
             quote(pattern));
      position = text.find(part, position);
      if (position != std::string_view::npos)
        position += part.size();
      rest.remove_prefix(part.size());
      consumePrefix(rest, ".*");
    }
    return position != std::string_view::npos;
  });
}

/// Takes `n"name*repeats"` off the end of `descriptor`.
Sighting takeName(std::string_view &descriptor) {
  size_t begin = descriptor.find('n');
  if (begin == std::string_view::npos || begin == 0)
    return {};
  std::string name = printable(descriptor.substr(begin + 1));
  std::erase(name, '"');
  descriptor = descriptor.substr(0, begin);
  descriptor.remove_suffix(descriptor.ends_with('_'));
  Fields parts(name, '*');
  return {.name = std::string(parts.at(0)),
          .calls =
              startsWithDigit(parts.at(1)) ? parseInteger(parts.at(1)) : 1};
}

class ListReader {
public:
  ListReader(int64_t expansionLimit, Workload &workload)
      : expansionLimit(expansionLimit), workload(workload) {}

  void read(std::string_view text, const std::filesystem::path &path) {
    open.push_back(path.lexically_normal());
    for (const Word &word : readWords(text)) {
      std::string location =
          path.filename().string() + ':' + std::to_string(word.line);
      spend(1);
      std::string_view rest = word.text;
      if (consumePrefix(rest, "--batch="))
        include(path.parent_path() / rest, location);
      else if (consumePrefix(rest, "--"))
        setOption(rest);
      else if (!rest.starts_with("-v") && !rest.ends_with("benchdnn"))
        expand(rest, location);
    }
    open.pop_back();
  }

private:
  void spend(int64_t steps) {
    expansion += steps;
    if (expansion > expansionLimit)
      fail("expected a list of at most ", expansionLimit,
           " words and problems, with all that it includes");
  }

  void include(const std::filesystem::path &path, const std::string &location) {
    std::string name = quote(path.filename().string());
    if (std::ranges::count(open, path.lexically_normal()) > 0)
      return workload.skip("the batch file " + name + " includes itself",
                           location);
    if (open.size() > nestingLimit)
      return workload.skip("expected batch files at most " +
                               std::to_string(nestingLimit) + " deep, got more",
                           location);
    // Only a regular file has a size.
    std::error_code error;
    uintmax_t size = std::filesystem::file_size(path, error);
    std::ifstream file;
    if (!error)
      file.open(path, std::ios::binary);
    if (!file.is_open())
      return workload.skip("cannot read the batch file " + name, location);
    includedBytes += size;
    if (includedBytes > includedBytesLimit)
      fail("expected a list that includes at most ", includedBytesLimit,
           " bytes, got more with ", name, " at ", location);
    read(decodeText(std::string(std::istreambuf_iterator<char>(file), {})),
         path);
  }

  void setOption(std::string_view word) {
    size_t equals = word.find('=');
    std::string name(word.substr(0, equals));
    if (equals == std::string_view::npos) {
      if (name != "reset")
        driver = name;
      options.clear();
      pattern.clear();
    } else if (name == "match") {
      pattern = word.substr(equals + 1);
    } else if (std::ranges::count(ignoredOptions, name) == 0) {
      std::vector<std::string_view> values =
          split(word.substr(equals + 1), ',');
      options[name].assign(values.begin(), values.end());
    }
  }

  void expand(std::string_view word, const std::string &location) {
    int64_t combinations = 1;
    for (const auto &[name, values] : options)
      combinations =
          std::min<int64_t>(combinations * values.size(), expansionLimit + 1);
    spend(combinations);
    for (int64_t number = 0; number < combinations; ++number) {
      try {
        if (!matches(pattern, word))
          return;
        std::string_view descriptor = word;
        Sighting sighting = takeName(descriptor);
        sighting.location = location;
        workload.add(
            parseListedProblem(driver, combination(number), descriptor),
            sighting);
      } catch (const Error &error) {
        workload.skip(error.what(), location);
      }
    }
  }

  /// Each option is a digit of `number`. An empty value asks for the default.
  Options combination(int64_t number) const {
    Options chosen;
    for (const auto &[name, values] : options) {
      if (const std::string &value = values[number % values.size()];
          !value.empty())
        chosen[name] = value;
      number /= std::ssize(values);
    }
    return chosen;
  }

  int64_t expansionLimit;
  Workload &workload;
  std::string driver;
  std::map<std::string, std::vector<std::string>> options;
  std::string pattern;
  /// The files that are being read, outermost first.
  std::vector<std::filesystem::path> open;
  int64_t expansion = 0;
  uintmax_t includedBytes = 0;
};

} // namespace

void readList(std::string_view text, const std::filesystem::path &path,
              int64_t expansionLimit, Workload &workload) {
  ListReader(expansionLimit, workload).read(text, path);
}

} // namespace postfuse::onednn
