#ifndef POSTFUSE_ONEDNN_WORKLOAD_H
#define POSTFUSE_ONEDNN_WORKLOAD_H

#include "OneDnn/Problem.h"

#include <filesystem>
#include <iosfwd>
#include <map>

namespace postfuse::onednn {

/// The most words and combinations that a list may expand to.
inline constexpr int64_t defaultExpansionLimit = 1'000'000;

/// What a log or a list says about a problem.
struct Sighting {
  /// Such as `run.log:12`.
  std::string location;
  /// What a list calls it.
  std::string name;
  /// The calls that a log shows, or the repeats that a list asks for.
  int64_t calls = 1;
  std::string implementation;
  std::optional<double> milliseconds;
};

/// The distinct problems of a log or a list, and what was left out of them.
class Workload {
public:
  /// The first sighting has all the calls, and the implementation and time of
  /// the fastest.
  struct Entry {
    Problem problem;
    Sighting sighting;
    /// The lines of a log, or the combinations of a list, that gave it.
    int64_t mentions = 0;
    /// The time of all its calls.
    double milliseconds = 0;
  };

  struct Skipped {
    int64_t mentions = 0;
    std::string firstLocation;
    double milliseconds = 0;
  };

  /// Reads an `ONEDNN_VERBOSE` log, or else a benchdnn list, whose `--batch`
  /// files lie beside `path`. What it cannot read is skipped; it throws Error
  /// only for a list that is past a limit.
  static Workload read(std::string_view bytes,
                       const std::filesystem::path &path,
                       int64_t expansionLimit = defaultExpansionLimit);

  void add(Problem problem, const Sighting &sighting);
  void skip(const std::string &reason, const std::string &location,
            int64_t mentions = 1, double milliseconds = 0);

  /// In the order in which they first appear.
  const std::vector<Entry> &entries() const { return distinct; }
  /// By reason.
  const std::map<std::string, Skipped> &skipped() const { return skips; }

  /// A line for each reason: the longest in time first, then the most frequent.
  /// It gives its share of `totalMilliseconds`, unless that is 0.
  void printSkipped(std::ostream &stream, double totalMilliseconds = 0) const;

private:
  std::vector<Entry> distinct;
  std::map<Problem, size_t> positions;
  std::map<std::string, Skipped> skips;
};

} // namespace postfuse::onednn

#endif // POSTFUSE_ONEDNN_WORKLOAD_H
