#include "Harness/Results.h"

#include <algorithm>
#include <cmath>

namespace postfuse::bench {
namespace {

std::optional<double> quotient(const std::optional<Figure> &theirs,
                               const std::optional<Figure> &ours) {
  if (!theirs || !ours)
    return std::nullopt;
  return theirs->least / ours->least;
}

void include(Statistic &statistic, const Row &row,
             std::optional<double> value) {
  if (!value)
    return;
  if (statistic.count == 0 || *value < statistic.worst) {
    statistic.worst = *value;
    statistic.worstRow = row.name;
  }
  double weight = 1.0 / ++statistic.count;
  statistic.mean =
      std::pow(statistic.mean, 1 - weight) * std::pow(*value, weight);
}

} // namespace

std::optional<double> Row::ratio() const { return quotient(peer, ours); }

std::optional<double> Row::share() const { return quotient(yardstick, ours); }

std::vector<Summary> SetResults::summarize() const {
  std::vector<Summary> summaries;
  auto count = [&](const Row &row, const std::string &group) {
    auto summary = std::ranges::find_if(summaries, [&](const Summary &known) {
      return known.group == group && known.threads == row.threads;
    });
    if (summary == summaries.end())
      summary = summaries.insert(summary, {group, row.threads});
    ++summary->rows;
    summary->wrongPeers += !row.peerFault.empty();
    include(summary->ratio, row, row.ratio());
    include(summary->share, row, row.share());
  };
  for (const Row &row : rows) {
    for (const std::string &group : row.groups)
      count(row, group);
    count(row, "");
  }
  std::ranges::stable_sort(summaries, {}, [](const Summary &summary) {
    return std::pair(summary.threads, summary.group.empty());
  });
  return summaries;
}

} // namespace postfuse::bench
