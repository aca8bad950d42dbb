#include "Harness/Session.h"

#include "Core/Support/Error.h"
#include "Reports/Reports.h"

#include <algorithm>
#include <iostream>
#include <regex>

namespace postfuse::bench {
namespace {

constexpr Effort fullEffort = {.rounds = 5, .turnSeconds = 0.02};
constexpr Effort quickEffort = {.rounds = 2, .turnSeconds = 0.01};

auto parseFilter(const std::string &pattern) {
  try {
    return [expression = std::regex(pattern)](const std::string &name) {
      return std::regex_search(name, expression);
    };
  } catch (const std::regex_error &error) {
    fail("--rows: expected a regular expression, got '", pattern,
         "': ", error.what());
  }
}

/// Empty if the result is right, or cannot be checked.
std::string findFault(const Match &match, const Contender &contender) {
  if (!match.expectation || contender.isOpaque)
    return "";
  std::function<void()> run = contender.runForCheck;
  if (!run)
    run = [&] { contender.time(1); };
  return match.expectation->findFault(run).value_or("");
}

size_t indexOfFastest(std::span<const Figure> timings) {
  return std::ranges::min_element(timings, {}, &Figure::least) -
         timings.begin();
}

void loop(const Contender &contender, double seconds) {
  // Batches grow, so that the profile shows the job and not the clock.
  constexpr double batchSeconds = 0.01;
  int64_t calls = 1;
  for (tools::Stopwatch total; total.seconds() < seconds;) {
    tools::Stopwatch batch;
    contender.time(calls);
    calls *= batch.seconds() < batchSeconds ? 2 : 1;
  }
}

} // namespace

Session::Session(const Options &options)
    : options(options), passesFilter(parseFilter(options.rows)),
      effort(options.quick ? quickEffort : fullEffort) {}

SetResults Session::run(const Set &set) {
  results = {&set};
  for (int threads : options.threadCounts) {
    current = {options.isa, threads};
    set.addRows(*this);
    if (options.list)
      break;
  }
  if (!results.rows.empty() && !options.profileSeconds)
    printSummaries(std::cout, results);
  return std::move(results);
}

void Session::addRow(Row row, const std::function<void(Row &)> &fill) {
  if (!passesFilter(row.name) || (options.profileSeconds && matched))
    return;
  matched = true;
  if (options.list) {
    std::cout << results.set->name << ": " << row.name << '\n';
    return;
  }
  if (results.rows.empty())
    printHeading(std::cout, *results.set);
  row.threads = current.threads;
  try {
    fill(row);
  } catch (const Error &error) {
    row.failure = error.what();
  }
  printRow(std::cout, *results.set, row);
  results.rows.push_back(std::move(row));
}

void Session::addMatch(Row row, const std::function<Match()> &prepare) {
  addRow(std::move(row), [&](Row &row) { play(prepare(), row); });
}

/// The fastest way that is right, or else the fastest.
std::optional<Contender> Session::choosePeer(const Match &match,
                                             Row &row) const {
  Peer peer = match.peer();
  if (peer.ways.empty()) {
    row.peerName = peer.absence;
    return std::nullopt;
  }
  std::vector<Contender> right;
  std::vector<std::string> faults;
  for (const Contender &way : peer.ways)
    if (faults.emplace_back(findFault(match, way)).empty())
      right.push_back(way);

  const std::vector<Contender> &ways = right.empty() ? peer.ways : right;
  // Never one round, in which an interruption could hide the best way.
  Effort audition = {effort.rounds / 2 + 1, effort.turnSeconds / 2};
  size_t best =
      ways.size() == 1
          ? 0
          : indexOfFastest(measureInTurns(ways, audition, current.threads));
  row.peerName = ways[best].name;
  if (right.empty())
    row.peerFault = faults[best];
  if (ways[best].isOpaque)
    row.note = "oneDNN writes a layout of its own, which is not checked";
  return ways[best];
}

void Session::play(const Match &match, Row &row) const {
  if (std::string fault = findFault(match, match.ours); !fault.empty())
    fail(fault);
  if (options.profileSeconds)
    return loop(match.ours, *options.profileSeconds);

  std::optional<Contender> peer = choosePeer(match, row);
  std::vector<Contender> contenders = match.yardsticks;
  contenders.insert(contenders.begin(), match.ours);
  if (peer)
    contenders.push_back(*peer);
  std::vector<Figure> timings =
      measureInTurns(contenders, effort, current.threads);

  row.ours = timings.front();
  if (peer)
    row.peer = timings.back();
  auto yardsticks = std::span(timings).subspan(1, match.yardsticks.size());
  if (!yardsticks.empty())
    row.yardstick = yardsticks[indexOfFastest(yardsticks)];
}

} // namespace postfuse::bench
