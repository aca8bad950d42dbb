#include "Runtime/Api/ProfileReport.h"

#include "Runtime/Explanation/Words.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

namespace postfuse::runtime {
namespace {

using Activity = Profile::Activity;

std::string formatPercent(double part, double whole, int decimals) {
  return (std::ostringstream() << std::fixed << std::setprecision(decimals)
                               << (whole > 0 ? 100 * part / whole : 0) << '%')
      .str();
}

/// The line below a row: where its kernels come from, and what they hold.
std::string describeOrigin(const KernelGroup &group, size_t columns) {
  std::string text = group.locations.empty() ? "" : group.locations.front();
  if (group.locations.size() > 1)
    text += " and " + std::to_string(group.locations.size() - 1) + " more";
  text += text.empty() || group.absorbed.empty() ? "" : ": ";
  // Only the ops are cut, since a name need not be ASCII.
  const size_t room = std::max(columns, text.size() + columns / 4);
  text += listOps(group.absorbed);
  if (text.size() > room)
    text.replace(room - 3, std::string::npos, "...");
  return onOneLine(text);
}

std::string loopsOf(const KernelGroup &group) {
  return formatLoops(group.least, group.greatest, group.reducedAxes);
}

} // namespace

std::string formatMeasurement(double value) {
  int decimals =
      value > 0 ? std::max(0.0, 2 - std::floor(std::log10(value))) : 0;
  return (std::ostringstream()
          << std::fixed << std::setprecision(decimals) << value)
      .str();
}

ProfileReport::ProfileReport(const Profile &profile) : profile(profile) {
  std::map<std::pair<std::string, ElementType>, double> arithmeticSpeeds;
  std::map<std::pair<std::string, int64_t>, double> memorySpeeds;
  for (const auto &[key, group] : profile.groups()) {
    if (group.launches == 0)
      continue;
    const Hardware &hardware = *group.hardware;
    auto secondsFor = [&](double amount, auto &known, const auto &measure,
                          auto argument) {
      if (amount == 0 || !measure)
        return 0.0;
      double &speed = known[{hardware.name, argument}];
      if (speed == 0)
        speed = measure(argument);
      return amount / speed;
    };
    const double computing =
        secondsFor(group.operations, arithmeticSpeeds,
                   hardware.operationsPerSecond, group.operandType);
    double moving = 0;
    Row &row = rows.emplace_back(Row{&group});
    for (auto [workingSet, bytes] : group.bytes) {
      row.bytes += bytes;
      moving +=
          secondsFor(bytes, memorySpeeds, hardware.bytesPerSecond, workingSet);
    }
    row.limitSeconds = std::max(computing, moving);
    row.bound = computing > moving ? "arithmetic" : "memory";
    kernelSeconds += group.seconds;
  }
  std::ranges::stable_sort(rows, std::greater(),
                           [](const Row &row) { return row.group->seconds; });
}

std::vector<std::pair<std::string, double>>
ProfileReport::timeOutsideKernels() const {
  const double binding = profile.secondsIn(Activity::Bind);
  const double shapes = profile.secondsIn(Activity::NewShape);
  const double rest = profile.secondsInRuntime() - binding - shapes;
  return {{"binding constants", binding},
          {"changing shapes", shapes},
          {"the rest of the runtime", std::max(0.0, rest - kernelSeconds)},
          {"the caller", profile.seconds() - profile.secondsInRuntime()}};
}

void ProfileReport::writeSummary(std::ostream &stream, size_t mostRows) const {
  const int64_t count = profile.countOf(Activity::Run);
  const double calls = std::max<int64_t>(count, 1);
  stream << "profile: " << count << (count == 1 ? " call, " : " calls, ")
         << formatMeasurement(profile.seconds() / calls * 1e6) << " us each";
  std::set<std::string_view> names;
  for (const Row &row : rows)
    if (names.insert(row.group->hardware->name).second)
      stream << " (" << row.group->hardware->name << ')';
  stream << '\n';

  constexpr std::array widths = {6, 9, 9, 16, 7, 7};
  auto print = [&](const std::array<std::string, widths.size()> &cells,
                   const std::string &subject) {
    for (size_t column = 0; column < cells.size(); ++column)
      stream << (column ? " " : "") << std::setw(widths[column])
             << cells[column];
    stream << "  " << subject << '\n';
  };
  auto cellsFor = [&](double seconds) {
    return std::array<std::string, widths.size()>{
        formatPercent(seconds, profile.seconds(), 1),
        formatMeasurement(seconds / calls * 1e6)};
  };
  print({"share", "us/call", "launches", "of the limit", "GOP/s", "GB/s"},
        "kernel");

  double restSeconds = kernelSeconds;
  for (const Row &row :
       std::span(rows).first(std::min(mostRows, rows.size()))) {
    const KernelGroup &group = *row.group;
    auto rateOf = [&](double amount) {
      return amount > 0 && group.seconds > 0
                 ? formatMeasurement(amount / group.seconds / 1e9)
                 : "";
    };
    auto cells = cellsFor(group.seconds);
    cells[2] = (std::ostringstream() << group.launches / calls).str();
    if (row.limitSeconds > 0)
      cells[3] = formatPercent(row.limitSeconds, group.seconds, 0) + ' ' +
                 std::string(row.bound);
    cells[4] = rateOf(group.operations);
    cells[5] = rateOf(row.bytes);
    print(cells, group.kind + ' ' + loopsOf(group) + ", " + group.types);
    constexpr size_t indent = 8;
    constexpr size_t lineColumns = 110;
    stream << std::string(indent, ' ')
           << describeOrigin(group, lineColumns - indent) << '\n';
    restSeconds -= group.seconds;
  }
  if (size_t rest = rows.size() - std::min(mostRows, rows.size()))
    print(cellsFor(restSeconds),
          std::to_string(rest) +
              (rest == 1 ? " more kernel" : " more kernels"));
  for (const auto &[place, seconds] : timeOutsideKernels())
    if (seconds > 0)
      print(cellsFor(seconds), "outside kernels: " + place);
}

void ProfileReport::writeTrace(std::ostream &stream) const {
  using Json = nlohmann::ordered_json;
  constexpr std::array activityNames = {"bind", "change of shape", "call"};
  Json events = Json::array();
  for (const auto &[subject, start, end] : profile.events()) {
    Json event = {{"ph", "X"},
                  {"pid", 0},
                  {"tid", 0},
                  {"ts", start * 1e6},
                  {"dur", (end - start) * 1e6}};
    if (const auto *activity = std::get_if<Activity>(&subject)) {
      event["cat"] = "runtime";
      event["name"] = activityNames[static_cast<size_t>(*activity)];
    } else {
      const auto &[group, loops, location] =
          *std::get<const Profile::TracedStep *>(subject);
      event["cat"] = group->kind;
      event["name"] = location.empty() ? group->kind : location;
      event["args"] = {{"loops", formatLoops(loops, loops, group->reducedAxes)},
                       {"types", group->types},
                       {"absorbed", listOps(group->absorbed)}};
    }
    events.push_back(std::move(event));
  }

  Json kernels = Json::array();
  for (const auto &[group, bytes, limitSeconds, bound] : rows) {
    kernels.push_back({{"kind", group->kind},
                       {"loops", loopsOf(*group)},
                       {"types", group->types},
                       {"absorbed", group->absorbed},
                       {"locations", group->locations},
                       {"hardware", group->hardware->name},
                       {"launches", group->launches},
                       {"us", group->seconds * 1e6},
                       {"operations", group->operations},
                       {"bytes", bytes}});
    if (limitSeconds > 0)
      kernels.back().update(
          {{"limit", bound}, {"limit_us", limitSeconds * 1e6}});
  }
  Json outside = Json::object();
  for (const auto &[place, seconds] : timeOutsideKernels())
    outside[place] = seconds * 1e6;
  const Json trace = {{"calls", profile.countOf(Activity::Run)},
                      {"us", profile.seconds() * 1e6},
                      {"outside_kernels_us", std::move(outside)},
                      {"kernels", std::move(kernels)},
                      {"traceEvents", std::move(events)}};
  // Names come from the user's files, and need not be valid UTF-8.
  stream << trace.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/false,
                       Json::error_handler_t::replace)
         << '\n';
}

} // namespace postfuse::runtime
