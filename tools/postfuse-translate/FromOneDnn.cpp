#include "Core/Support/Error.h"
#include "OneDnn/ImportProblem.h"
#include "OneDnn/Text.h"
#include "OneDnn/Workload.h"
#include "Runtime/Api/Targets.h"
#include "Support/Inputs.h"
#include "postfuse-translate/Comments.h"
#include "postfuse-translate/Translations.h"
#include "postfuse-translate/Trial.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_os_ostream.h"

#include <iostream>
#include <random>

using namespace mlir;
using namespace postfuse::onednn;

namespace postfuse::tools {
namespace {

/// The most elements, and the most products, that `--check` gives the naive
/// reference interpreter, which takes seconds for them.
constexpr double checkedElementLimit = 1 << 22;
constexpr double checkedProductLimit = 1 << 25;

double countElements(ArrayRef<int64_t> shape) {
  return llvm::product_of(shape, 1.0);
}

bool isSmallEnoughToCheck(const Problem &problem) {
  double results = countElements(problem.destination.shape);
  double products = 0;
  if (problem.primitive == onednn::Primitive::Matmul)
    products = results * problem.source.shape.back();
  else if (problem.primitive == onednn::Primitive::InnerProduct)
    products = countElements(problem.second.shape) * problem.source.shape[0];
  else if (problem.isConvolution())
    products = results * countElements(problem.second.shape) /
               problem.destination.shape[1];
  else if (problem.primitive == onednn::Primitive::Pooling)
    for (products = results; const Window &window : problem.windows)
      products *= window.size;
  return results <= checkedElementLimit && products <= checkedProductLimit;
}

bool hasKnownExtents(const Problem &problem) {
  return !llvm::is_contained(problem.source.shape, unknownExtent) &&
         !llvm::is_contained(problem.second.shape, unknownExtent);
}

/// A valid problem, and the name of its function.
struct Imported {
  const Workload::Entry *entry;
  std::string name;
};

class Translator {
public:
  Translator(const CommandLine &line, std::ostream &output)
      : line(line), output(output), stream(output) {
    DialectRegistry registry;
    registerDialects(registry);
    context = std::make_shared<MLIRContext>(registry,
                                            MLIRContext::Threading::DISABLED);
    Input file(line.file);
    workload = Workload::read(file.text(), file.name);
  }

  void run() {
    importAll();
    if (line.check || line.bench)
      return tryAll();
    for (const Imported &problem : chooseSample(imported))
      print(problem);
  }

private:
  /// Keeps the problems that are valid, and reports the counts.
  void importAll() {
    int64_t mentions = 0;
    double milliseconds = 0;
    for (const Workload::Entry &entry : workload.entries()) {
      std::string name = llvm::formatv(
          "{0}_{1}", nameOf(entry.problem.primitive), imported.size());
      try {
        importProblem(entry.problem, name, *context);
        imported.push_back({&entry, name});
        mentions += entry.mentions;
        milliseconds += entry.milliseconds;
      } catch (const Error &error) {
        workload.skip(error.what(), entry.sighting.location, entry.mentions,
                      entry.milliseconds);
      }
    }
    double total = milliseconds;
    for (const auto &[reason, skipped] : workload.skipped())
      total += skipped.milliseconds;
    std::cerr << "imported " << mentions << ", of which " << imported.size()
              << " distinct";
    if (total > 0)
      std::cerr << ": " << formatShare(milliseconds, total) << " of the log's "
                << total << " ms";
    std::cerr << '\n';
    workload.printSkipped(std::cerr, total);
    if (imported.empty())
      fail("found no problem to import in ", line.file);
  }

  std::vector<Imported> chooseSample(const std::vector<Imported> &all) const {
    std::vector<Imported> sample;
    std::ranges::sample(all, std::back_inserter(sample),
                        line.sample ? std::min<size_t>(line.sample, all.size())
                                    : all.size(),
                        std::mt19937_64(line.seed));
    return sample;
  }

  void print(const Imported &problem) {
    const Sighting &sighting = problem.entry->sighting;
    stream << "// " << summarize(problem.entry->problem) << "\n// "
           << asComment(sighting.location);
    for (const std::string &fact : {sighting.name, sighting.implementation})
      if (!fact.empty())
        stream << ", " << fact;
    stream << ", calls: " << sighting.calls << '\n';
    importProblem(problem.entry->problem, problem.name, *context)
        ->print(stream,
                OpPrintingFlags().printNameLocAsPrefix().assumeVerified());
    stream << '\n';
  }

  /// Prints a row for each problem that is checked or timed.
  void tryAll() {
    std::vector<Imported> runnable;
    llvm::copy_if(imported, std::back_inserter(runnable),
                  [&](const auto &known) {
                    const Problem &problem = known.entry->problem;
                    return hasKnownExtents(problem) &&
                           (line.bench || isSmallEnoughToCheck(problem));
                  });
    std::vector<Imported> sample = chooseSample(runnable);
    std::unique_ptr<Backend> backend = runtime::createBackend(
        {.isa = line.isa.c_str(), .threads = line.threads});

    printRow("function", "calls", "oneDNN", "its ms", "our ms", "check",
             "problem");
    size_t failures = llvm::count_if(sample, [&](const Imported &problem) {
      return !tryProblem(problem, *backend);
    });
    stream << "ran " << sample.size() << " of " << runnable.size() << " on "
           << backend->describe() << ", " << failures << " failed; "
           << imported.size() - runnable.size() << " have no extents"
           << (line.bench ? "\n" : " or are too large for the reference\n");
    if (theirMilliseconds > 0)
      stream << llvm::formatv(
          "all their calls, each at its least: {0:F3} ms in oneDNN, and {1:F3} "
          "ms or {2} of that in postfuse\n",
          theirMilliseconds, ourMilliseconds,
          formatShare(ourMilliseconds, theirMilliseconds));
    if (failures > 0)
      fail(failures, " of ", sample.size(), " problems failed");
  }

  bool tryProblem(const Imported &known, Backend &backend) {
    const Problem &problem = known.entry->problem;
    const Sighting &sighting = known.entry->sighting;
    std::optional<double> milliseconds;
    StringRef verdict = "-";
    std::string text = summarize(problem);
    try {
      Trial trial(problem, context, backend, line);
      if (line.check && isSmallEnoughToCheck(problem)) {
        trial.check();
        verdict = "passed";
      }
      if (line.bench)
        milliseconds = trial.measureSeconds() * std::milli::den;
    } catch (const Error &error) {
      verdict = "FAILED";
      text += std::string(": ") + error.what();
    }
    if (milliseconds && sighting.milliseconds) {
      ourMilliseconds += sighting.calls * *milliseconds;
      theirMilliseconds += sighting.calls * *sighting.milliseconds;
    }
    auto format = [](std::optional<double> time) {
      return time ? llvm::formatv("{0:F4}", *time).str() : "-";
    };
    printRow(known.name, std::to_string(sighting.calls),
             sighting.implementation.empty() ? "-" : sighting.implementation,
             format(sighting.milliseconds), format(milliseconds), verdict,
             text);
    return verdict != "FAILED";
  }

  template <typename... Cells> void printRow(const Cells &...cells) {
    stream << llvm::formatv(
        "{0,-19} {1,6}  {2,-26} {3,10} {4,10}  {5,-6}  {6}\n", cells...);
    // A long run shows each row as it comes.
    stream.flush();
    output.flush();
  }

  const CommandLine &line;
  std::ostream &output;
  llvm::raw_os_ostream stream;
  std::shared_ptr<MLIRContext> context;
  Workload workload;
  std::vector<Imported> imported;
  /// Of the problems that both sides have timed.
  double ourMilliseconds = 0;
  double theirMilliseconds = 0;
};

} // namespace

void translateFromOneDnn(const CommandLine &line, std::ostream &stream) {
  Translator(line, stream).run();
}

} // namespace postfuse::tools
