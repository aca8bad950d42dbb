#include "Support/Report.h"

#include "Core/Plan/Describe.h"
#include "Runtime/Api/ProfileReport.h"

#include <iostream>
#include <nlohmann/json.hpp>
#include <sstream>

namespace postfuse::tools {
namespace {

using runtime::formatMeasurement;
using Json = nlohmann::ordered_json;

Json describeSteps(const Plan &plan, std::span<const int64_t> symbols,
                   bool once) {
  Json steps = Json::array();
  for (const Step &step : plan.steps) {
    if (step.once != once)
      continue;
    Json loops = Json::array();
    for (const Size &extent : step.kernel.loops)
      loops.push_back(extent.evaluate(symbols));
    steps.push_back({{"kind", nameOf(step.kernel.kind())},
                     {"loops", loops},
                     {"reduced_loops", step.kernel.reducedAxes},
                     {"absorbed", step.absorbed},
                     {"location", step.location}});
  }
  return steps;
}

Json describeRemarks(std::span<const Remark> remarks) {
  Json described = Json::array();
  for (const Remark &remark : remarks)
    described.push_back({{"name", remark.name},
                         {"made", remark.made},
                         {"location", remark.location},
                         {"reason", remark.reason}});
  return described;
}

} // namespace

void printTiming(std::ostream &stream, const Report &report,
                 double operations) {
  const Timing &timing = *report.timing;
  stream << "time: " << formatMeasurement(timing.median * 1e6) << " us median, "
         << formatMeasurement(timing.least * 1e6) << " us least";
  if (operations > 0 && timing.median > 0)
    stream << ", " << formatMeasurement(operations / timing.median / 1e9)
           << " GOP/s";
  stream << " (" << report.hardware;
  if (report.threads)
    stream << ", " << report.threads
           << (report.threads == 1 ? " thread" : " threads");
  stream << ")\n";
}

void profileCalls(const CommandLine &line, Report &report,
                  const std::function<void()> &call) {
  if (!line.profile && line.trace.empty())
    return;
  auto repeat = [&](double seconds) {
    Stopwatch stopwatch;
    do
      call();
    while (stopwatch.seconds() < seconds);
  };
  repeat(warmUpSeconds);
  runtime::Profile profile;
  repeat(samplingSeconds);
  profile.stop();
  report.kernelTimes = runtime::KernelTimes(profile);

  runtime::ProfileReport kernels(profile);
  if (line.profile)
    kernels.writeSummary(std::cout);
  if (!line.trace.empty()) {
    std::ostringstream trace;
    kernels.writeTrace(trace);
    report.trace = std::move(trace).str();
  }
}

void writeReport(std::ostream &stream, const Report &report,
                 std::span<const ModuleRun> runs) {
  Json json = {{"entry", runs.front().module->plan.name},
               {"target", report.target}};
  if (report.target == "cpu")
    json.update({{"isa", report.hardware}, {"threads", report.threads}});
  else if (report.target != "reference")
    json["device"] = report.hardware;
  auto append = [&](const char *key, const Json &items) {
    Json &list = json.emplace(key, Json::array()).first.value();
    list.insert(list.end(), items.begin(), items.end());
  };
  for (auto [module, symbols] : runs) {
    append("kernels", describeSteps(module->plan, symbols, /*once=*/false));
    append("kernels_once", describeSteps(module->plan, symbols, /*once=*/true));
    append("remarks", describeRemarks(module->remarks));
  }
  json["host_ops"] = report.hostOps;
  json["compile_ms"] = report.compileSeconds * 1e3;
  json["bind_ms"] = report.bindSeconds * 1e3;
  if (report.timing)
    json["run_us"] = {{"min", report.timing->least * 1e6},
                      {"median", report.timing->median * 1e6}};
  // Names come from the user's files, and need not be valid UTF-8.
  stream << json.dump(/*indent=*/2, ' ', /*ensure_ascii=*/false,
                      Json::error_handler_t::replace)
         << '\n';
}

} // namespace postfuse::tools
