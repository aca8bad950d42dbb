#include "Runtime/Cpu/Binding.h"

#include "Core/File/FileMapping.h"
#include "Core/File/ReadFile.h"
#include "Core/Plan/Accesses.h"
#include "Core/Plan/Groups.h"
#include "Core/Plan/Validate.h"
#include "Runtime/Cpu/Launch/PanelPacker.h"
#include "Runtime/Cpu/Schedule/ThinProducts.h"
#include "Runtime/Cpu/WeightsCache.h"

#include "Runtime/Execution/Constants.h"
#include <set>

#include <algorithm>
#include <map>

namespace postfuse::cpu {

namespace {

/// Whether the weights of `step` can be packed once, for all calls.
bool canPack(const Step &step, const Plan &plan, const BoundSymbols &symbols) {
  const Kernel &kernel = step.kernel;
  if (step.once || !kernel.contraction || hasOneColumn(kernel))
    return false;
  for (const Access *access : weightsOf(*kernel.contraction)) {
    if (!plan.buffers[access->buffer].constant || !symbols.settles(access->map))
      return false;
    for (unsigned axis = 0; axis < kernel.loops.size(); ++axis) {
      bool isReduced = axis >= kernel.loops.size() - kernel.reducedAxes;
      bool matters = isReduced || access->map.uses(axis);
      if ((matters && !symbols.settles(kernel.loops[axis])) ||
          kernel.loops[axis].evaluate(symbols.values) <= 0)
        return false;
    }
  }
  return true;
}

/// What packing needs of a contraction. It is the same for any rows and chain.
struct Outline {
  Kernel kernel;
  /// The numbers that its loops and its buffers have in the plan.
  std::vector<unsigned> axes, buffers;
};

/// The source may have stand-ins for its symbols, under which it means nothing.
/// So only which loops it uses is kept.
Outline outlineOf(const Kernel &whole, std::span<const int64_t> symbols) {
  Outline outline{
      {.reducedAxes = whole.reducedAxes, .contraction = whole.contraction}};
  Kernel &kernel = outline.kernel;
  Access &source = kernel.contraction->source;
  source = {.type = source.type};
  const std::vector<const Access *> weights = weightsOf(*whole.contraction);
  std::vector<unsigned> numbers(whole.loops.size());
  for (unsigned axis = 0; axis < whole.loops.size(); ++axis) {
    const auto uses = [&](const Access *read) { return read->map.uses(axis); };
    const bool inSource = uses(&whole.contraction->source);
    if (inSource && axis < whole.loops.size() - whole.reducedAxes &&
        std::ranges::none_of(weights, uses))
      continue;
    numbers[axis] = outline.axes.size();
    outline.axes.push_back(axis);
    kernel.loops.push_back(whole.loops[axis]);
    if (inSource)
      source.map.digits.push_back({{numbers[axis], 1, whole.loops[axis]}});
  }
  forEachRead(kernel, [&](Access &read) {
    if (&read == &source)
      return;
    outline.buffers.push_back(read.buffer);
    read.buffer = outline.buffers.size() - 1;
    for (Digit &digit : read.map.digits)
      digit.field.axis = numbers[digit.field.axis];
    for (Guard &guard : read.map.guards)
      guard.field.axis = numbers[guard.field.axis];
  });
  if (usesSum(whole, Primitive::WeightsSum))
    kernel.program.push_back({Primitive::WeightsSum});
  kernel = kernel.resolve(symbols);
  return outline;
}

/// Goes through the steps of a plan in order, running or packing what it can,
/// and frees each constant after its last use unless calls need it.
class Binder {
public:
  Binder(Machine &machine, const Plan &plan,
         std::span<const std::byte *const> given, const BoundSymbols &symbols)
      : machine(machine), plan(plan), symbols(symbols),
        bytes(runtime::constantBytes(plan, symbols)), addresses(given.size()),
        storage(given.size()), lastReader(given.size()),
        isReadInCalls(given.size()) {
    for (size_t buffer = 0; buffer < given.size(); ++buffer)
      addresses[buffer] = const_cast<std::byte *>(given[buffer]);
    for (const Step &step : plan.steps) {
      decidePacking(step);
      noteReads(step);
    }
    for (const StepGroup &group : plan.groups)
      for (unsigned buffer : buffersOf(group))
        isReadInCalls[buffer] = true;
  }

  Constants bind() {
    Constants constants;
    for (const Step &step : plan.steps) {
      if (step.once)
        run(step.kernel);
      auto &weights = constants.weights.emplace_back();
      if (auto found = outlines.find(&step); found != outlines.end())
        weights = pack(found->second);
      for (const Access *read : readsOf(step.kernel))
        if (lastReader[read->buffer] == &step && !isReadInCalls[read->buffer]) {
          storage[read->buffer] = {};
          dropPages(plan.buffers[read->buffer].literal);
        }
    }
    for (unsigned buffer = 0; buffer < plan.buffers.size(); ++buffer)
      if (plan.buffers[buffer].constant && isReadInCalls[buffer])
        constants.buffers.emplace_back(buffer, keep(buffer));
    markUncachedWeights(constants);
    return constants;
  }

private:
  /// Weights are next used after those of the innermost loop around them, or
  /// else after those of the whole plan.
  void markUncachedWeights(Constants &constants) const {
    const auto mark = [&](size_t begin, size_t end) {
      const auto steps =
          std::span(constants.weights).subspan(begin, end - begin);
      std::set<const PackedWeights *> distinct;
      int64_t total = 0;
      for (const auto &weights : steps)
        if (weights && distinct.insert(weights->packed.get()).second)
          total += weights->packed->panels.size();
      // Other cores, and other guests of a host, have most of L3.
      for (auto &weights : steps)
        if (weights)
          weights->layout.isInMainMemory =
              total > machine.jit.target().level3Bytes / 4;
    };
    mark(0, plan.steps.size());
    // A group comes before those within it.
    for (const StepGroup &group : plan.groups)
      if (group.count != Size(1))
        mark(group.begin, group.end);
  }

  void decidePacking(const Step &step) {
    if (!canPack(step, plan, symbols))
      return;
    Outline outline = outlineOf(step.kernel, symbols.values);
    Kernel reads = {.loops = outline.kernel.loops};
    for (const Access *weights : weightsOf(*outline.kernel.contraction))
      reads.loads.emplace_back(*weights).buffer =
          outline.buffers[weights->buffer];
    validate(reads, bytes);
    if (isWorthPacking(outline.kernel, machine.jit.target()))
      outlines.emplace(&step, std::move(outline));
  }

  Constants::Weights pack(const Outline &outline) {
    Packing packing{outline.kernel, {}, machine.jit.target().features};
    std::vector<std::byte *> operands;
    for (unsigned buffer : outline.buffers) {
      operands.push_back(addresses[buffer]);
      packing.contents.push_back(identify(buffer));
    }
    auto packed = findOrPack(packing, [&] {
      return machine.jit.pack(outline.kernel, operands.data(),
                              *machine.workers);
    });
    Constants::Weights weights{packed->layout, packed};
    for (unsigned &axis : weights.layout.batchAxes)
      axis = outline.axes[axis];
    return weights;
  }

  /// An argument is not worth reading twice: it is seldom bound again.
  Digest identify(unsigned buffer) {
    auto [entry, isNew] = digests.try_emplace(buffer);
    if (isNew)
      entry->second =
          plan.buffers[buffer].role == Buffer::Role::Argument
              ? uniqueDigest()
              : digestOf(std::span(addresses[buffer], bytes[buffer]));
    return entry->second;
  }

  void noteReads(const Step &step) {
    std::vector<const Access *> packed;
    if (outlines.contains(&step))
      packed = weightsOf(*step.kernel.contraction);
    for (const Access *read : readsOf(step.kernel)) {
      lastReader[read->buffer] = &step;
      if (!step.once && std::ranges::count(packed, read) == 0)
        isReadInCalls[read->buffer] = true;
    }
  }

  void run(const Kernel &kernel) {
    for (unsigned buffer : buffersWrittenBy(kernel)) {
      if (storage[buffer].owner ||
          plan.buffers[buffer].role == Buffer::Role::Flag)
        continue;
      auto memory = std::make_shared<AlignedMemory>(bytes[buffer]);
      addresses[buffer] = memory->data();
      storage[buffer] = {{memory->data(), memory->size()}, memory};
    }
    auto launch = machine.jit.compile(kernel.resolve(symbols.values));
    AlignedMemory scratch(launch->scratchBytes() * launch->workers());
    launch->run({addresses.data(), scratch.data(), machine.workers.get()});
  }

  SharedBytes keep(unsigned buffer) const {
    switch (plan.buffers[buffer].role) {
    case Buffer::Role::Argument:
      return copyBytes(std::span(addresses[buffer], bytes[buffer]));
    case Buffer::Role::Literal:
      return plan.buffers[buffer].literal;
    default:
      return storage[buffer];
    }
  }

  Machine &machine;
  const Plan &plan;
  const BoundSymbols &symbols;
  /// Of the steps whose weights get packed.
  std::map<const Step *, Outline> outlines;
  // By buffer.
  std::map<unsigned, Digest> digests;
  std::vector<int64_t> bytes;
  std::vector<std::byte *> addresses;
  std::vector<SharedBytes> storage;
  std::vector<const Step *> lastReader;
  std::vector<bool> isReadInCalls;
};

} // namespace

Constants bindConstants(Machine &machine, const Plan &plan,
                        std::span<const std::byte *const> buffers,
                        const BoundSymbols &symbols) {
  return Binder(machine, plan, buffers, symbols).bind();
}

} // namespace postfuse::cpu
