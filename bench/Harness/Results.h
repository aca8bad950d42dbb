#ifndef POSTFUSE_BENCH_HARNESS_RESULTS_H
#define POSTFUSE_BENCH_HARNESS_RESULTS_H

#include "Support/Measure.h"

#include <optional>
#include <string>

namespace postfuse::bench {

/// The least and the median of some seconds, or of some bytes.
using Figure = tools::Timing;

/// What one job came to on one thread count.
struct Row {
  /// How many times better than oneDNN we are.
  std::optional<double> ratio() const;
  /// The same against the yardstick.
  std::optional<double> share() const;

  std::string name;
  /// The means that it counts in, besides that of its set. The first is its
  /// line in the chart.
  std::vector<std::string> groups;
  int threads = 1;
  std::optional<Figure> ours, peer, yardstick;
  /// Why we have no figure: an error, or a wrong result.
  std::string failure;
  /// oneDNN's implementation, or why there is none to time.
  std::string peerName;
  /// What is wrong with oneDNN's result.
  std::string peerFault;
  std::string note;
};

/// What the rows of a set are compared with besides oneDNN.
struct Yardstick {
  /// Such as `of limit`; empty if there is none.
  std::string_view label;
  /// Whether to show our cost as a multiple, and not our speed as a percentage.
  bool isCost = false;
};

class Session;

struct Set {
  std::string_view name;
  std::string_view description;
  Yardstick yardstick;
  /// Hands each of its rows to the session.
  void (*addRows)(Session &);
  bool countsBytes = false;
};

/// The geometric mean and the worst of some ratios, where more is better.
struct Statistic {
  int count = 0;
  double mean = 0;
  double worst = 0;
  std::string worstRow;
};

/// Some rows of one thread count.
struct Summary {
  /// Empty for the whole set.
  std::string group;
  int threads = 1;
  int rows = 0;
  int wrongPeers = 0;
  /// Each leaves out the rows that lack its figure.
  Statistic ratio, share;
};

struct SetResults {
  /// For each thread count: its groups, and then the whole set.
  std::vector<Summary> summarize() const;

  const Set *set;
  std::vector<Row> rows;
};

struct Results {
  std::string processor;
  std::string isa;
  std::string peerVersion;
  std::vector<int> threadCounts;
  std::vector<SetResults> sets;
};

} // namespace postfuse::bench

#endif // POSTFUSE_BENCH_HARNESS_RESULTS_H
