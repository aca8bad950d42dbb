#include "Runtime/Vulkan/Steps.h"

#include "Core/Plan/Accesses.h"
#include "Core/Plan/Symbols.h"
#include "Core/Support/Error.h"

#include <algorithm>
#include <utility>

namespace postfuse::vulkan {

Steps::Steps(Device &device, Pipelines &pipelines, const Module &module,
             bool once, std::span<const int64_t> symbols)
    : symbols(symbols.begin(), symbols.end()), zeros(pipelines.zeros()) {
  for (size_t number = 0; number < module.plan.steps.size(); ++number) {
    const Step &step = module.plan.steps[number];
    if (step.once != once)
      continue;
    Launch &launch = launches.emplace_back();
    launch.kernel = &step.kernel;
    launch.variant =
        &selectVariant(module.deviceCode[number], device.capabilities, symbols);
    if (!once)
      launch.step = number;
    auto use = [&](unsigned buffer, bool isWritten) -> Operand & {
      return launch.operands.emplace_back(
          Operand{buffer, bytesOf(module.plan.buffers[buffer], symbols),
                  isWritten, std::nullopt});
    };
    for (const Access *access : readsOf(step.kernel))
      use(access->buffer, /*isWritten=*/false);
    for (const ClearedBytes &cleared : step.kernel.cleared)
      use(cleared.buffer, /*isWritten=*/true);
    for (const Store &store : step.kernel.stores)
      use(store.access.buffer, /*isWritten=*/true).footprint =
          Footprint::of(store.access, symbols);
    absorbEarlierLaunches();
  }

  std::vector<const DeviceVariant *> dispatched;
  for (Launch &launch : launches) {
    if (launch.kernel)
      launch.grid = gridOf(*launch.variant, device.capabilities, symbols);
    if (launch.grid.tiles)
      dispatched.push_back(launch.variant);
    overflowBytes += launch.variant->parameters.size() *
                     launch.grid.rounds.size() * sizeof(uint64_t);
    scratchBytes = std::max(scratchBytes,
                            roundUp(launch.grid.scratchBytes, regionAlignment));
  }
  std::vector<const Pipeline *> compiled = pipelines.of(dispatched);
  auto next = compiled.begin();
  for (Launch &launch : launches)
    if (launch.grid.tiles)
      launch.pipeline = *next++;
}

void Steps::absorbEarlierLaunches() {
  Launch &last = launches.back();
  size_t count = last.variant->absorbedSteps;
  if (count == 0)
    return;
  if (count >= launches.size())
    fail("shader '", last.variant->name, "' absorbs ", count, " steps, but ",
         launches.size() - 1, " come before it");
  for (Launch &absorbed : std::span(launches).last(count + 1).first(count)) {
    for (const Operand &operand : std::exchange(absorbed.operands, {})) {
      (operand.isWritten ? unstored : readLate).insert(operand.buffer);
      last.operands.push_back(operand);
    }
    absorbed.kernel = nullptr;
  }
  std::erase_if(last.operands, [&](const Operand &operand) {
    return unstored.contains(operand.buffer);
  });
}

std::vector<Lifetime> Steps::adjust(std::vector<Lifetime> lifetimes) const {
  std::erase_if(lifetimes, [&](const Lifetime &lifetime) {
    return unstored.contains(lifetime.buffer);
  });
  std::map<unsigned, unsigned> lastLateRead;
  for (const Launch &launch : launches)
    if (launch.variant->absorbedSteps && launch.step)
      for (const Operand &operand : launch.operands)
        lastLateRead[operand.buffer] = *launch.step;
  for (Lifetime &lifetime : lifetimes)
    if (auto found = lastLateRead.find(lifetime.buffer);
        found != lastLateRead.end())
      lifetime.last = std::max(lifetime.last, found->second);
  return lifetimes;
}

uint64_t Steps::valueOf(const ShaderParameter &parameter, const Launch &launch,
                        size_t round, const Memory &memory) const {
  unsigned index = parameter.index;
  switch (parameter.kind) {
  case ShaderParameter::Kind::Buffer:
    if (index >= memory.buffers.size() || !memory.buffers[index].allocation)
      fail("a shader uses buffer ", index, ", which its step does not have");
    return memory.buffers[index].address();
  case ShaderParameter::Kind::Symbol:
    if (index >= symbols.size())
      fail("a shader uses symbol ", index, ", but there are ", symbols.size());
    return symbols[index];
  case ShaderParameter::Kind::Tables:
    return launch.pipeline->tables.allocation
               ? launch.pipeline->tables.address()
               : zeros.address();
  case ShaderParameter::Kind::Scratch:
    return memory.own.address();
  case ShaderParameter::Kind::Parts:
    return launch.grid.parts;
  case ShaderParameter::Kind::PartLength:
    return launch.grid.partLength;
  case ShaderParameter::Kind::Round:
    return round;
  }
  fail("a shader has a parameter of unknown kind ", int(parameter.kind));
}

std::vector<Steps::Parameters>
Steps::passParameters(Commands &commands, std::span<const Launch> some,
                      const Memory &memory) const {
  Region overflow = memory.own + scratchBytes;
  std::vector<Parameters> all;
  std::vector<uint64_t> others;
  for (const Launch &launch : some) {
    const std::vector<ShaderParameter> &parameters = launch.variant->parameters;
    Parameters &rounds = all.emplace_back(launch.grid.rounds.size());
    for (size_t round = 0; round < rounds.size(); ++round) {
      PushConstants &pushed = rounds[round];
      pushed.back() = overflow.address() + std::span(others).size_bytes();
      for (size_t index = 0; index < parameters.size(); ++index)
        (index < ShaderParameter::pushed ? pushed[index]
                                         : others.emplace_back()) =
            valueOf(parameters[index], launch, round, memory);
    }
  }
  if (!others.empty()) {
    commands.fullBarrier();
    commands.update(overflow, others);
    commands.fullBarrier();
  }
  return all;
}

void Steps::clear(Commands &commands, const Kernel &kernel,
                  const Memory &memory) const {
  if (kernel.cleared.empty())
    return;
  commands.fullBarrier();
  for (const ClearedBytes &cleared : kernel.cleared) {
    Region region =
        memory.buffers[cleared.buffer] + cleared.offset.evaluate(symbols);
    int64_t bytes = cleared.count.evaluate(symbols);
    // Vulkan fills only whole words, so the bytes at either end are copied.
    constexpr int64_t word = sizeof(uint32_t);
    int64_t head =
        std::min(bytes, roundUp(region.offset, word) - region.offset);
    int64_t middle = roundDown(bytes - head, word);
    commands.copy(zeros, region, head);
    commands.clear(region + head, middle);
    commands.copy(zeros, region + head + middle, bytes - head - middle);
  }
  commands.fullBarrier();
}

void Steps::recordLaunch(Commands &commands, const Launch &launch,
                         const Parameters &parameters,
                         const Memory &memory) const {
  if (!launch.kernel)
    return;
  const Kernel &kernel = *launch.kernel;
  if (isPlainCopy(kernel) &&
      memory.buffers[kernel.loads[0].buffer].address() ==
          memory.buffers[kernel.stores[0].access.buffer].address())
    return;
  std::vector<MemoryUse> uses;
  auto use = [&](const Region &region, int64_t bytes, bool writes,
                 const std::optional<Footprint> &footprint = std::nullopt) {
    if (bytes > 0)
      uses.push_back({region.address(), region.address() + bytes, writes,
                      footprint ? &*footprint : nullptr});
  };
  for (const Operand &operand : launch.operands)
    use(memory.buffers[operand.buffer], operand.bytes, operand.isWritten,
        operand.footprint);
  use(memory.own, launch.grid.scratchBytes, /*writes=*/true);
  auto record = [&] {
    clear(commands, kernel, memory);
    for (size_t round = 0; round < parameters.size(); ++round)
      commands.dispatch(launch.pipeline->handle.get(), parameters[round],
                        launch.grid.rounds[round], uses);
  };
  if (launch.step)
    commands.launch(*launch.step, record);
  else
    record();
}

void Steps::recordStep(Commands &commands, size_t number,
                       const Memory &memory) const {
  const Launch &launch = launches[number];
  recordLaunch(commands, launch,
               passParameters(commands, {&launch, 1}, memory).front(), memory);
}

void Steps::record(Commands &commands, const Memory &memory,
                   int repeats) const {
  std::vector<Parameters> parameters =
      passParameters(commands, launches, memory);
  for (int repeat = 0; repeat < repeats; ++repeat)
    for (size_t number = 0; number < launches.size(); ++number)
      recordLaunch(commands, launches[number], parameters[number], memory);
}

} // namespace postfuse::vulkan
