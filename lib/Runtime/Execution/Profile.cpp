#include "Runtime/Execution/Profile.h"

#include "Core/Plan/Accesses.h"
#include "Core/Plan/Describe.h"
#include "Core/Support/Error.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

namespace postfuse::runtime {
namespace {

/// The bytes of each buffer that a kernel reads, and of each that it writes.
struct Traffic {
  Traffic(const Plan &plan, const Kernel &kernel,
          std::span<const int64_t> symbols, double iterations) {
    std::map<unsigned, double> read, written;
    auto count = [&](std::map<unsigned, double> &bytes, const Access &access) {
      // Each index of a gather may pick another element.
      double elements = access.indirection ? iterations : 1;
      for (const Digit &digit : access.map.digits)
        elements *= digit.field.extent.evaluate(symbols);
      double &sum = bytes[access.buffer];
      sum = std::min<double>(sum + std::min(elements, iterations) *
                                       bitWidth(access.type) / 8,
                             bytesOf(plan.buffers[access.buffer], symbols));
    };
    forEachRead(kernel, [&](const Access &access) { count(read, access); });
    for (const Store &store : kernel.stores)
      count(written, store.access);
    for (auto [buffer, bytes] : read)
      (plan.buffers[buffer].constant ? constants[buffer] : varying) += bytes;
    for (auto [buffer, bytes] : written)
      varying += bytes;
  }

  std::map<unsigned, double> constants;
  double varying = 0;
};

double sumOfBytes(const std::map<unsigned, double> &byBuffer) {
  double sum = 0;
  for (auto [buffer, bytes] : byBuffer)
    sum += bytes;
  return sum;
}

/// Below the least, all lies in the first cache. Above the most, none does in
/// any.
int64_t roundWorkingSet(double bytes) {
  constexpr double least = 16 << 10;
  constexpr double most = 256 << 20;
  return std::bit_floor(static_cast<uint64_t>(std::clamp(bytes, least, most)));
}

std::string describeTypes(const Kernel &kernel) {
  if (const auto &contraction = kernel.contraction)
    return std::string(nameOf(contraction->source.type)) + " x " +
           std::string(nameOf(contraction->weights.type));
  return kernel.stores.empty()
             ? ""
             : std::string(nameOf(kernel.stores.front().access.type));
}

/// The type in which a contraction multiplies.
ElementType multipliedType(const Contraction &contraction) {
  if (contraction.accumulator == ScalarType::I32)
    return ElementType::U8;
  return contraction.source.type == ElementType::BF16 ? ElementType::BF16
                                                      : ElementType::F32;
}

} // namespace

std::string formatLoops(std::span<const int64_t> least,
                        std::span<const int64_t> greatest,
                        unsigned reducedAxes) {
  const size_t kept = least.size() - reducedAxes;
  std::string text = kept == 0 ? "scalar" : "";
  for (size_t axis = 0; axis < least.size(); ++axis) {
    text += axis == kept ? " over " : axis > 0 ? "x" : "";
    text += std::to_string(least[axis]);
    if (greatest[axis] != least[axis])
      text += ".." + std::to_string(greatest[axis]);
  }
  return text;
}

Profile::Profile() {
  if (recording)
    fail("a profile is recording this thread already");
  trace.reserve(mostEvents);
  recording = this;
  origin = Clock::now();
}

Profile::~Profile() {
  if (recording == this)
    recording = nullptr;
}

void Profile::stop() {
  if (stopped)
    return;
  if (recording != this)
    fail("a profile has to be stopped on the thread that started it");
  total = now();
  recording = nullptr;
  stopped = true;
}

double Profile::now() const {
  return std::chrono::duration<double>(Clock::now() - origin).count();
}

double Profile::enter() {
  ++depth;
  return now();
}

void Profile::leave(Activity activity, double start) noexcept {
  const double end = now();
  Total &sum = activities[static_cast<size_t>(activity)];
  ++sum.count;
  sum.seconds += end - start;
  if (--depth == 0)
    inRuntime += end - start;
  addEvent({activity, start, end});
}

void Profile::addEvent(const Event &event) noexcept {
  if (trace.size() < mostEvents)
    trace.push_back(event);
}

KernelGroup &Profile::groupOf(const Step &step,
                              const std::shared_ptr<const Hardware> &hardware) {
  const Kernel &kernel = step.kernel;
  const std::string_view kind = nameOf(kernel.kind());
  const std::string types = describeTypes(kernel);
  std::ostringstream key;
  key << hardware->name << '\n'
      << kind << types << '\n'
      << formatShape(kernel.loops) << ' ' << kernel.reducedAxes;
  for (const std::string &op : step.absorbed)
    key << '\n' << op;

  const auto [entry, isNew] = kernels.try_emplace(std::move(key).str());
  KernelGroup &group = entry->second;
  if (isNew)
    group = {.hardware = hardware,
             .kind = std::string(kind),
             .types = types,
             .absorbed = step.absorbed,
             .least = Extents(kernel.loops.size(),
                              std::numeric_limits<int64_t>::max()),
             .greatest = Extents(kernel.loops.size()),
             .reducedAxes = kernel.reducedAxes,
             .operandType = kernel.contraction
                                ? multipliedType(*kernel.contraction)
                                : ElementType::F32};
  if (!step.location.empty() &&
      std::ranges::count(group.locations, step.location) == 0)
    group.locations.push_back(step.location);
  return group;
}

void Profile::expectSteps(const std::shared_ptr<const void> &identity,
                          const Plan &plan, std::span<const int64_t> symbols,
                          const std::shared_ptr<const Hardware> &hardware) {
  if (lastIdentity.lock() == identity)
    return;
  const Clock::time_point start = Clock::now();
  lastIdentity.reset();
  expected.assign(plan.steps.size(), {});
  std::map<unsigned, double> constants;
  for (size_t number = 0; number < plan.steps.size(); ++number) {
    const Step &step = plan.steps[number];
    if (step.once)
      continue;
    ExpectedStep &entry = expected[number];
    entry.group = &groupOf(step, hardware);
    for (const Size &extent : step.kernel.loops)
      entry.loops.push_back(extent.evaluate(symbols));
    if (trace.size() < mostEvents)
      entry.traced =
          &*tracedSteps.insert({entry.group, entry.loops, step.location}).first;

    const double iterations = std::accumulate(
        entry.loops.begin(), entry.loops.end(), 1.0, std::multiplies());
    entry.operations = step.kernel.contraction ? 2 * iterations : 0;
    Traffic traffic(plan, step.kernel, symbols, iterations);
    entry.bytes = {{{nullptr, sumOfBytes(traffic.constants)},
                    {&entry.group->bytes[roundWorkingSet(traffic.varying)],
                     traffic.varying}}};
    constants.merge(traffic.constants);
  }
  // The other tensors have just been used, but a constant not since the last
  // call. So it is in a cache only if all constants fit there.
  const int64_t workingSet = roundWorkingSet(sumOfBytes(constants));
  for (ExpectedStep &entry : expected)
    if (entry.group)
      entry.bytes.front().first = &entry.group->bytes[workingSet];
  lastIdentity = identity;
  origin += Clock::now() - start;
}

void Profile::addLaunch(unsigned step, double start, double end) noexcept {
  const ExpectedStep &entry = expected[step];
  KernelGroup &group = *entry.group;
  ++group.launches;
  group.seconds += end - start;
  group.operations += entry.operations;
  for (auto [sum, bytes] : entry.bytes)
    *sum += bytes;
  for (size_t axis = 0; axis < entry.loops.size(); ++axis) {
    group.least[axis] = std::min(group.least[axis], entry.loops[axis]);
    group.greatest[axis] = std::max(group.greatest[axis], entry.loops[axis]);
  }
  addEvent({entry.traced, start, end});
}

} // namespace postfuse::runtime
