// Figures as text. One that is missing is a dash.

#ifndef POSTFUSE_BENCH_REPORTS_FORMAT_H
#define POSTFUSE_BENCH_REPORTS_FORMAT_H

#include "Harness/Results.h"

namespace postfuse::bench {

/// About three significant digits, and no exponent.
std::string formatNumber(std::optional<double> value);
std::string formatBytes(double bytes);
/// The least time or size, with its unit.
std::string formatFigure(const Set &set, const std::optional<Figure> &figure);
/// A percentage or a multiple, as the set's yardstick has it.
std::string formatShare(const Set &set, std::optional<double> share);
/// Such as `2 threads`.
std::string formatThreads(int threads);
/// The processor, the instruction set and oneDNN's version.
std::string formatMachine(const Results &results);
/// Which rows the mean ratio leaves out or should not be trusted for.
std::string formatCaveats(const Summary &summary);

} // namespace postfuse::bench

#endif // POSTFUSE_BENCH_REPORTS_FORMAT_H
