#include "Reports/Format.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>

namespace postfuse::bench {

std::string formatNumber(std::optional<double> value) {
  if (!value)
    return "-";
  int decimals = *value > 0 ? 2 - std::floor(std::log10(*value)) : 0;
  std::ostringstream text;
  text << std::fixed << std::setprecision(std::clamp(decimals, 0, 3)) << *value;
  return text.str();
}

std::string formatBytes(double bytes) {
  constexpr double kibibyte = 1 << 10, mebibyte = 1 << 20;
  return bytes < mebibyte ? formatNumber(bytes / kibibyte) + " KiB"
                          : formatNumber(bytes / mebibyte) + " MiB";
}

std::string formatFigure(const Set &set, const std::optional<Figure> &figure) {
  if (!figure)
    return "-";
  return set.countsBytes ? formatBytes(figure->least)
                         : formatNumber(figure->least * 1e6) + " us";
}

std::string formatShare(const Set &set, std::optional<double> share) {
  if (!share)
    return "-";
  return set.yardstick.isCost ? formatNumber(1 / *share)
                              : formatNumber(*share * 100) + "%";
}

std::string formatThreads(int threads) {
  return std::to_string(threads) + (threads == 1 ? " thread" : " threads");
}

std::string formatMachine(const Results &results) {
  return results.processor + ", " + results.isa + ", oneDNN " +
         results.peerVersion;
}

std::string formatCaveats(const Summary &summary) {
  std::ostringstream text;
  int leftOut = summary.rows - summary.ratio.count;
  if (leftOut > 0)
    text << leftOut << " of " << summary.rows << " rows have no ratio";
  if (summary.wrongPeers > 0)
    text << (leftOut > 0 ? "; " : "") << "oneDNN is wrong in "
         << summary.wrongPeers << " of " << summary.rows;
  return text.str();
}

} // namespace postfuse::bench
