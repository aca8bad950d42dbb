#include "Reports/Format.h"
#include "Reports/Reports.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ostream>
#include <sstream>

namespace postfuse::bench {
namespace {

// In pixels.
constexpr double chartWidth = 860, margin = 20;
constexpr double groupLeft = 110, plotLeft = 290, plotRight = 760;
constexpr double plotTop = 112, laneHeight = 13, stripPadding = 5;

/// One for each thread count, distinct to colour-blind readers too.
constexpr std::array colors = {"#0072b2", "#d55e00", "#009e73", "#cc79a7"};
constexpr const char *ink = "#24292f", *faint = "#6e7781", *rule = "#d8dee4";

/// A line of the chart: the rows of one group, in a lane per thread count.
struct Strip {
  const SetResults *set;
  std::string group;
  std::vector<const Row *> rows;
};

/// Those with at least one ratio of times.
std::vector<Strip> collectStrips(const Results &results) {
  std::vector<Strip> strips;
  for (const SetResults &set : results.sets)
    for (const Row &row : set.rows) {
      if (set.set->countsBytes || !row.ratio())
        continue;
      std::string group = row.groups.empty() ? "" : row.groups.front();
      auto strip = std::ranges::find_if(strips, [&](const Strip &known) {
        return known.set == &set && known.group == group;
      });
      if (strip == strips.end())
        strip = strips.insert(strip, {&set, group});
      strip->rows.push_back(&row);
    }
  return strips;
}

std::string escape(std::string_view text) {
  std::string escaped;
  for (char letter : text)
    escaped += letter == '&'   ? "&amp;"
               : letter == '<' ? "&lt;"
                               : std::string(1, letter);
  return escaped;
}

class Chart {
public:
  Chart(std::ostream &stream, const Results &results)
      : stream(stream), results(results), strips(collectStrips(results)),
        stripHeight(laneHeight * results.threadCounts.size() +
                    2 * stripPadding),
        plotBottom(plotTop + stripHeight * strips.size()) {
    for (const Strip &strip : strips)
      for (const Row *row : strip.rows) {
        double position = warp(*row->ratio());
        leftmost = std::min(leftmost, position);
        rightmost = std::max(rightmost, position);
      }
  }

  void draw() {
    double height = plotBottom + 3 * margin;
    stream << R"(<svg xmlns="http://www.w3.org/2000/svg" width=")" << chartWidth
           << R"(" height=")" << height << R"(" viewBox="0 0 )" << chartWidth
           << ' ' << height
           << R"(" font-family="Helvetica, Arial, DejaVu Sans, sans-serif")"
           << R"( font-size="12">)" << '\n'
           << R"(<rect width="100%" height="100%" fill="white"/>)" << '\n';
    drawTitle();
    drawAxis();
    for (size_t index = 0; index < strips.size(); ++index)
      drawStrip(index);
    text(margin, height - margin + 6,
         "Rows that oneDNN refuses, or that it was not timed on, are left out.",
         faint);
    stream << "</svg>\n";
  }

private:
  /// Ratios run from near 1 to the hundreds. This is a logarithm that gives the
  /// former more room.
  static double warp(double ratio) { return std::asinh(2 * std::log(ratio)); }

  double xOf(double ratio) const {
    constexpr double inset = 10;
    return plotLeft + inset +
           (warp(ratio) - leftmost) / (rightmost - leftmost) *
               (plotRight - plotLeft - 2 * inset);
  }

  static const char *colorOf(size_t lane) {
    return colors[lane % colors.size()];
  }

  void text(double x, double y, std::string_view words, const char *color,
            std::string_view attributes = {}) {
    stream << R"(<text x=")" << x << R"(" y=")" << y + 4 << R"(" fill=")"
           << color << "\" " << attributes << '>' << escape(words)
           << "</text>\n";
  }

  void line(double x, double y, double toX, double toY, const char *color,
            double width = 1) {
    stream << R"(<path d="M)" << x << ' ' << y << 'L' << toX << ' ' << toY
           << R"(" stroke=")" << color << R"(" stroke-width=")" << width
           << "\"/>\n";
  }

  void dot(double x, double y, const char *color, bool isHollow) {
    stream << R"(<circle cx=")" << x << R"(" cy=")" << y
           << R"(" r="3.2" fill-opacity="0.55" stroke=")" << color
           << R"(" fill=")" << (isHollow ? "none" : color) << "\"/>\n";
  }

  void meanMark(double x, double y) {
    line(x, y - laneHeight / 2, x, y + laneHeight / 2, ink, 2);
  }

  void drawTitle() {
    text(margin, 24, "Speed of postfuse relative to oneDNN", ink,
         R"(font-size="17" font-weight="bold")");
    text(margin, 46, formatMachine(results), faint);

    constexpr double y = 72, letterWidth = 7, gap = 30;
    double x = margin + 4;
    auto label = [&](const std::string &words) {
      text(x + 10, y, words, ink);
      x += letterWidth * words.size() + gap;
    };
    for (size_t lane = 0; lane < results.threadCounts.size(); ++lane) {
      dot(x, y, colorOf(lane), false);
      label(formatThreads(results.threadCounts[lane]));
    }
    dot(x, y, faint, true);
    label("oneDNN's result is wrong");
    meanMark(x, y);
    label("geometric mean");
  }

  void drawAxis() {
    constexpr double leastGap = 34;
    std::vector<double> taken;
    // The earlier of two ticks that would collide stays.
    for (double tick : {1.0, 2.0, 0.5, 10.0, 0.1, 100.0, 0.01, 1000.0, 4.0,
                        0.25, 1.25, 0.8, 1.5, 30.0}) {
      double x = xOf(tick);
      if (x < plotLeft || x > plotRight ||
          std::ranges::any_of(taken, [&](double other) {
            return std::abs(x - other) < leastGap;
          }))
        continue;
      taken.push_back(x);
      line(x, plotTop, x, plotBottom, tick == 1 ? faint : rule);
      std::ostringstream label;
      label << tick << "×";
      for (double y : {plotTop - 10, plotBottom + 12})
        text(x, y, label.str(), tick == 1 ? ink : faint,
             R"(text-anchor="middle")");
    }
    text(chartWidth - margin, plotTop - 10, "mean", faint,
         R"(text-anchor="end")");
    line(margin, plotBottom, chartWidth - margin, plotBottom, rule);
  }

  void drawStrip(size_t index) {
    const Strip &strip = strips[index];
    double top = plotTop + stripHeight * index;
    bool opensSet = index == 0 || strips[index - 1].set != strip.set;
    line(opensSet ? margin : groupLeft, top, chartWidth - margin, top, rule,
         opensSet ? 1 : 0.5);
    if (opensSet)
      text(margin, top + stripHeight / 2, strip.set->set->name, ink,
           R"(font-weight="bold")");
    text(groupLeft, top + stripHeight / 2, strip.group, ink);
    for (size_t lane = 0; lane < results.threadCounts.size(); ++lane)
      drawLane(strip, lane, top + stripPadding + laneHeight * (lane + 0.5));
  }

  void drawLane(const Strip &strip, size_t lane, double y) {
    int threads = results.threadCounts[lane];
    for (const Row *row : strip.rows)
      if (row->threads == threads)
        dot(xOf(*row->ratio()), y, colorOf(lane), !row->peerFault.empty());
    for (const Summary &summary : strip.set->summarize()) {
      if (summary.group != strip.group || summary.threads != threads ||
          summary.ratio.count == 0)
        continue;
      meanMark(xOf(summary.ratio.mean), y);
      text(chartWidth - margin, y, formatNumber(summary.ratio.mean) + "×",
           colorOf(lane), R"(text-anchor="end")");
    }
  }

  std::ostream &stream;
  const Results &results;
  std::vector<Strip> strips;
  double stripHeight;
  double plotBottom;
  double leftmost = warp(0.8);
  double rightmost = warp(2);
};

} // namespace

void writeChart(std::ostream &stream, const Results &results) {
  Chart(stream, results).draw();
}

} // namespace postfuse::bench
