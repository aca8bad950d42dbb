#ifndef POSTFUSE_BENCH_HARNESS_OPTIONS_H
#define POSTFUSE_BENCH_HARNESS_OPTIONS_H

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace postfuse::bench {

struct Options {
  /// Throws Error for what it does not understand.
  static Options parse(std::span<char *const> words);
  static const std::string_view help;

  /// Empty for all.
  std::vector<std::string> sets;
  /// A regular expression that a part of a row's name has to match.
  std::string rows;
  std::vector<int> threadCounts = {1, 2};
  std::string isa;
  std::string jsonFile, markdownFile, chartFile;
  /// How long to run our side of one row, instead of measuring.
  std::optional<int> profileSeconds;
  bool quick = false;
  bool slowPeer = false;
  bool list = false;
  bool showHelp = false;
};

} // namespace postfuse::bench

#endif // POSTFUSE_BENCH_HARNESS_OPTIONS_H
