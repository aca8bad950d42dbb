// postfuse-bench: postfuse and oneDNN in turns, on the CPU.
//
//   Problems/  a job's tensors, its MLIR, and a plain reference for its output
//   Sides/     who does a job: postfuse, oneDNN, and the machine at its limit
//   Sets/      the rows, a file for each set
//   Harness/   checks and times a row, and sums rows up
//   Reports/   the terminal, JSON, Markdown and the chart

#include "Core/Support/Error.h"
#include "Reports/Format.h"
#include "Reports/Reports.h"
#include "Runtime/Cpu/Isa/Isa.h"
#include "Sets/Sets.h"
#include "Sides/OneDnn.h"
#include "Support/OutputFiles.h"

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <map>

using namespace postfuse;
using namespace postfuse::bench;

static constexpr std::array allSets = {
    &denseSet,       &decodeSet, &fewRowsSet,  &busySet,    &tinySet,  &int4Set,
    &convolutionSet, &cliffsSet, &movementSet, &compileSet, &memorySet};

static void printHelp() {
  std::cout << Options::help << "\nSets (default: all):\n";
  for (const Set *set : allSets)
    std::cout << "  " << std::left << std::setw(10) << set->name
              << set->description << '\n';
}

static std::vector<const Set *> chooseSets(const Options &options) {
  if (options.sets.empty())
    return {allSets.begin(), allSets.end()};
  std::vector<const Set *> sets;
  for (std::string_view name : options.sets) {
    const auto *set = std::ranges::find(allSets, name, &Set::name);
    if (set == allSets.end())
      fail("unknown set '", name, "'; --help lists them");
    sets.push_back(*set);
  }
  return sets;
}

/// With its family and model, as a virtual machine's name says little.
static std::string processorName() {
  std::map<std::string, std::string> fields;
  std::ifstream info("/proc/cpuinfo");
  // Lines read `name<tabs>: value`, and an empty one ends the first processor.
  for (std::string line; std::getline(info, line) && !line.empty();)
    if (size_t colon = line.find(": "); colon != std::string::npos)
      fields[line.substr(0, line.find_first_of("\t:"))] =
          line.substr(colon + 2);
  return fields["model name"] + " (family " + fields["cpu family"] +
         ", model " + fields["model"] + ")";
}

static void writeFiles(const Options &options, const Results &results) {
  tools::OutputFiles files;
  auto add = [&](const std::string &path, auto *write) {
    if (!path.empty())
      files.add(path, [&](std::ostream &stream) { write(stream, results); });
  };
  add(options.jsonFile, writeJson);
  add(options.markdownFile, writeMarkdown);
  add(options.chartFile, writeChart);
  files.commit();
}

static void run(const Options &options) {
  std::vector<const Set *> sets = chooseSets(options);
  Session session(options);
  Results results = {processorName(),
                     std::string(cpu::hostTarget(options.isa).level),
                     onednn::version(), options.threadCounts};
  onednn::start(options.isa);
  if (!options.list)
    std::cout << formatMachine(results) << '\n';

  int64_t failures = 0;
  for (const Set *set : sets) {
    SetResults measured = session.run(*set);
    failures += std::ranges::count_if(
        measured.rows, [](const Row &row) { return !row.failure.empty(); });
    if (!measured.rows.empty())
      results.sets.push_back(std::move(measured));
  }
  if (!session.hasMatched())
    fail("no row matches '", options.rows, "'; --list shows them");
  writeFiles(options, results);
  if (failures > 0)
    fail("postfuse failed in ", failures, failures == 1 ? " row" : " rows");
}

int main(int argc, char **argv) {
  try {
    Options options = Options::parse(std::span(argv, argc).subspan(1));
    if (options.showHelp)
      printHelp();
    else
      run(options);
    return 0;
  } catch (const std::exception &error) {
    std::cerr << "postfuse-bench: error: " << error.what() << '\n';
    return 1;
  }
}
