#include "Reports/Format.h"
#include "Reports/Reports.h"

#include <algorithm>
#include <ostream>

namespace postfuse::bench {
namespace {

using Cells = std::vector<std::string>;

/// A note may quote oneDNN, whose words must not end a cell or open a tag.
std::string escape(std::string_view text) {
  std::string escaped;
  for (char letter : text) {
    if (std::string_view("\\|<&").find(letter) != std::string_view::npos)
      escaped += '\\';
    escaped += letter == '\n' ? ' ' : letter;
  }
  return escaped;
}

void writeLine(std::ostream &stream, const Cells &cells) {
  for (const std::string &cell : cells)
    stream << "| " << escape(cell) << ' ';
  stream << "|\n";
}

/// A table with a line for each name, and some columns for each thread count.
class Table {
public:
  Table(const Results &results, const std::string &title, const Cells &columns)
      : threadCounts(results.threadCounts), width(columns.size()),
        heading{title} {
    for (int threads : threadCounts) {
      heading.push_back(formatThreads(threads) + ": " + columns.front());
      heading.insert(heading.end(), columns.begin() + 1, columns.end());
    }
    heading.emplace_back("Notes");
  }

  /// Cells beyond the table's columns are dropped.
  void enter(const std::string &name, int threads, const Cells &cells,
             const std::string &note) {
    auto line = std::ranges::find_if(
        lines, [&](const Cells &known) { return known.front() == name; });
    if (line == lines.end()) {
      line = lines.emplace(line, heading.size());
      line->front() = name;
    }
    size_t place =
        std::ranges::find(threadCounts, threads) - threadCounts.begin();
    std::copy_n(cells.begin(), width, line->begin() + 1 + place * width);
    std::string &notes = line->back();
    if (notes.find(note) == std::string::npos)
      notes += (notes.empty() ? "" : " / ") + note;
  }

  void write(std::ostream &stream) const {
    Cells rule(heading.size(), "--:");
    rule.front() = rule.back() = "---";
    writeLine(stream, heading);
    writeLine(stream, rule);
    for (const Cells &line : lines)
      writeLine(stream, line);
  }

private:
  std::vector<int> threadCounts;
  size_t width;
  Cells heading;
  std::vector<Cells> lines;
};

Cells withYardstick(const Set &set, Cells columns) {
  if (!set.yardstick.label.empty())
    columns.emplace_back(set.yardstick.label);
  return columns;
}

template <typename Format>
std::string meanAndWorst(const Statistic &statistic, Format format) {
  if (statistic.count == 0)
    return "-";
  return format(statistic.mean) + " (" + format(statistic.worst) + ")";
}

Table tabulateMeans(const Results &results, const SetResults &measured) {
  const Set &set = *measured.set;
  Table table(results, "Mean (worst)", withYardstick(set, {"ratio"}));
  auto share = [&](double value) { return formatShare(set, value); };
  for (const Summary &summary : measured.summarize())
    table.enter(summary.group.empty() ? "**all**" : summary.group,
                summary.threads,
                {meanAndWorst(summary.ratio, formatNumber),
                 meanAndWorst(summary.share, share)},
                formatCaveats(summary));
  return table;
}

Table tabulateRows(const Results &results, const SetResults &measured) {
  const Set &set = *measured.set;
  Table table(results, "Row",
              withYardstick(set, {"postfuse", "oneDNN", "ratio"}));
  for (const Row &row : measured.rows) {
    std::string note = !row.failure.empty()     ? "**postfuse failed**"
                       : !row.peerFault.empty() ? "oneDNN is wrong"
                       : !row.peer              ? "oneDNN: " + row.peerName
                                                : row.note;
    table.enter(row.name, row.threads,
                {formatFigure(set, row.ours), formatFigure(set, row.peer),
                 formatNumber(row.ratio()), formatShare(set, row.share())},
                note);
  }
  return table;
}

} // namespace

void writeMarkdown(std::ostream &stream, const Results &results) {
  stream << formatMachine(results)
         << ". A ratio is oneDNN's best figure over postfuse's, so above 1 "
            "postfuse is ahead. Means are geometric.\n";
  for (const SetResults &measured : results.sets) {
    stream << "\n### " << measured.set->name << ": "
           << measured.set->description << "\n\n";
    tabulateMeans(results, measured).write(stream);
    stream << "\n<details><summary>Every row</summary>\n\n";
    tabulateRows(results, measured).write(stream);
    stream << "\n</details>\n";
  }
}

} // namespace postfuse::bench
