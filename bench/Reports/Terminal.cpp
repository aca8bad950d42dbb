#include "Reports/Format.h"
#include "Reports/Reports.h"

#include <iomanip>
#include <ostream>

namespace postfuse::bench {
namespace {

struct Line {
  std::string_view name, threads, ours, peer, ratio, share, remarks;
};

void print(std::ostream &stream, const Line &line) {
  stream << std::left << std::setw(41) << line.name << std::right
         << std::setw(7) << line.threads << std::setw(11) << line.ours
         << std::setw(11) << line.peer << std::setw(8) << line.ratio
         << std::setw(10) << line.share << "  " << line.remarks << '\n'
         << std::flush;
}

template <typename Format>
void printStatistic(std::ostream &stream, const Statistic &statistic,
                    std::string_view label, Format format) {
  if (statistic.count > 0)
    stream << "; " << format(statistic.mean) << " " << label << ", worst "
           << format(statistic.worst) << " (" << statistic.worstRow << ")";
}

} // namespace

void printHeading(std::ostream &stream, const Set &set) {
  stream << '\n' << set.name << ": " << set.description << '\n';
  print(stream, {"row", "threads", "postfuse", "oneDNN", "ratio",
                 set.yardstick.label, "oneDNN's way"});
}

void printRow(std::ostream &stream, const Set &set, const Row &row) {
  std::string remarks = row.peerName;
  if (!row.peerFault.empty())
    remarks += ", WRONG RESULT";
  if (!row.note.empty())
    remarks += " (" + row.note + ")";
  if (!row.failure.empty())
    remarks = "POSTFUSE FAILED: " + row.failure;
  print(stream,
        {row.name, std::to_string(row.threads), formatFigure(set, row.ours),
         formatFigure(set, row.peer), formatNumber(row.ratio()),
         set.yardstick.label.empty() ? "" : formatShare(set, row.share()),
         remarks});
}

void printSummaries(std::ostream &stream, const SetResults &results) {
  const Set &set = *results.set;
  stream << "geometric means:\n";
  for (const Summary &summary : results.summarize()) {
    stream << "  " << (summary.group.empty() ? "all" : summary.group) << ", "
           << formatThreads(summary.threads);
    printStatistic(stream, summary.ratio, "x oneDNN", formatNumber);
    printStatistic(stream, summary.share, set.yardstick.label,
                   [&](double share) { return formatShare(set, share); });
    if (std::string caveats = formatCaveats(summary); !caveats.empty())
      stream << "; " << caveats;
    stream << '\n';
  }
}

} // namespace postfuse::bench
