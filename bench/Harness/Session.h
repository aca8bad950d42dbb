#ifndef POSTFUSE_BENCH_HARNESS_SESSION_H
#define POSTFUSE_BENCH_HARNESS_SESSION_H

#include "Harness/Options.h"
#include "Harness/Results.h"
#include "Harness/Turns.h"
#include "Problems/Expectation.h"

namespace postfuse::bench {

/// What both sides of a row are held to.
struct Machine {
  std::string isa;
  int threads = 1;
};

/// oneDNN's ways to do a job.
struct Peer {
  std::vector<Contender> ways;
  /// Why there are none.
  std::string absence;
};

/// All that takes part in one row.
struct Match {
  Contender ours;
  /// Called only if the row is measured.
  std::function<Peer()> peer;
  /// The fastest of them counts.
  std::vector<Contender> yardsticks;
  /// Absent if the job writes no tensor.
  std::optional<Expectation> expectation;
};

/// Runs the rows of sets, and prints them as they finish.
class Session {
public:
  /// Throws Error if the row filter is malformed.
  explicit Session(const Options &options);

  /// The rows of `set` that pass the filter, on each thread count.
  SetResults run(const Set &set);
  /// Whether any row has passed the filter.
  bool hasMatched() const { return matched; }

  // For sets.

  const Machine &machine() const { return current; }
  bool wantsSlowPeer() const { return options.slowPeer; }

  /// Checks and times the row that `prepare` sets up, if it passes the filter.
  void addMatch(Row row, const std::function<Match()> &prepare);
  /// The same for a row whose figures are not times, and which `fill` enters.
  void addRow(Row row, const std::function<void(Row &)> &fill);

private:
  void play(const Match &match, Row &row) const;
  std::optional<Contender> choosePeer(const Match &match, Row &row) const;

  const Options &options;
  std::function<bool(const std::string &name)> passesFilter;
  Effort effort;
  Machine current;
  SetResults results;
  bool matched = false;
};

} // namespace postfuse::bench

#endif // POSTFUSE_BENCH_HARNESS_SESSION_H
