#ifndef POSTFUSE_BENCH_REPORTS_REPORTS_H
#define POSTFUSE_BENCH_REPORTS_REPORTS_H

#include "Harness/Results.h"

#include <iosfwd>

namespace postfuse::bench {

// For the terminal, piece by piece as the run goes on.
void printHeading(std::ostream &stream, const Set &set);
void printRow(std::ostream &stream, const Set &set, const Row &row);
void printSummaries(std::ostream &stream, const SetResults &results);

void writeJson(std::ostream &stream, const Results &results);
void writeMarkdown(std::ostream &stream, const Results &results);
/// An SVG with a dot for each ratio of times.
void writeChart(std::ostream &stream, const Results &results);

} // namespace postfuse::bench

#endif // POSTFUSE_BENCH_REPORTS_REPORTS_H
