#include "Runtime/Vulkan/Steps.h"

#include "Core/Support/Error.h"

#include <algorithm>
#include <utility>

namespace postfuse::vulkan {

Steps::Steps(StepKinds &kinds, const Capabilities &device, Sizes given)
    : sizes(std::move(given)), zeros(kinds.pipelines.zeros()) {
  std::vector<Choice> choices;
  for (unsigned step : kinds.firsts) {
    std::span variants = kinds.module.deviceCode[step];
    const DeviceVariant &variant =
        selectVariant(variants, device, sizes.symbols);
    Geometry &geometry = geometries.emplace_back(
        Geometry{gridOf(variant, device, sizes.symbols)});
    for (const Store &store : kinds.module.plan.steps[step].kernel.stores)
      geometry.footprints.push_back(Footprint::of(store.access, sizes.symbols));
    choices.push_back(
        {size_t(&variant - variants.data()), geometry.grid.tiles == 0});
  }
  shared = kinds.launchesFor(std::move(choices));

  for (const Launch &launch : shared->all) {
    if (!launch.pipeline)
      continue;
    overflowBytes +=
        launch.variant->parameters.size() * roundsOf(launch) * sizeof(uint64_t);
    scratchBytes =
        std::max(scratchBytes, geometries[launch.kind].grid.scratchBytes);
  }
  scratchBytes = roundUp(scratchBytes, regionAlignment);
}

uint64_t Steps::valueOf(const ShaderParameter &parameter, const Launch &launch,
                        size_t round, const Memory &memory) const {
  const std::vector<int64_t> &symbols = sizes.symbols;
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
    return geometries[launch.kind].grid.parts;
  case ShaderParameter::Kind::PartLength:
    return geometries[launch.kind].grid.partLength;
  case ShaderParameter::Kind::Round:
    return round;
  }
  fail("a shader has a parameter of unknown kind ", int(parameter.kind));
}

std::vector<PushConstants> Steps::passParameters(Commands &commands,
                                                 std::span<const Launch> some,
                                                 const Memory &memory) const {
  Region overflow = memory.own + scratchBytes;
  std::vector<PushConstants> all;
  all.reserve(some.size());
  std::vector<uint64_t> others;
  for (const Launch &launch : some) {
    const std::vector<ShaderParameter> &parameters = launch.variant->parameters;
    for (size_t round = 0; round < roundsOf(launch); ++round) {
      PushConstants &pushed = all.emplace_back();
      pushed.back() = overflow.address() + std::span(others).size_bytes();
      for (size_t index = 0; index < parameters.size(); ++index)
        (index < ShaderParameter::pushed ? pushed[index]
                                         : others.emplace_back()) =
            valueOf(parameters[index], launch, round, memory);
    }
  }
  if (!others.empty()) {
    commands.deviceBarrier();
    commands.update(overflow, others);
    commands.deviceBarrier();
  }
  return all;
}

void Steps::clear(Commands &commands, const Kernel &kernel,
                  const Memory &memory) const {
  if (kernel.cleared.empty())
    return;
  commands.deviceBarrier();
  for (const ClearedBytes &cleared : kernel.cleared) {
    Region region =
        memory.buffers[cleared.buffer] + cleared.offset.evaluate(sizes.symbols);
    int64_t bytes = cleared.count.evaluate(sizes.symbols);
    // Vulkan fills only whole words, so the bytes at either end are copied.
    constexpr int64_t word = sizeof(uint32_t);
    int64_t head =
        std::min(bytes, roundUp(region.offset, word) - region.offset);
    int64_t middle = roundDown(bytes - head, word);
    commands.copy(zeros, region, head);
    commands.clear(region + head, middle);
    commands.copy(zeros, region + head + middle, bytes - head - middle);
  }
  commands.deviceBarrier();
}

void Steps::recordLaunch(Commands &commands, const Launch &launch,
                         std::span<const PushConstants> rounds,
                         const Memory &memory) const {
  if (!launch.kernel)
    return;
  const Kernel &kernel = *launch.kernel;
  if (launch.isPlainCopy &&
      memory.buffers[kernel.loads[0].buffer].address() ==
          memory.buffers[kernel.stores[0].access.buffer].address())
    return;
  const Geometry &geometry = geometries[launch.kind];
  std::vector<MemoryUse> uses;
  uses.reserve(launch.operands.size() + 1);
  auto use = [&](const Region &region, int64_t bytes, bool writes,
                 const Footprint *footprint = nullptr) {
    if (bytes > 0)
      uses.push_back(
          {region.address(), region.address() + bytes, writes, footprint});
  };
  for (const auto &[buffer, isWritten, store] : launch.operands)
    use(memory.buffers[buffer], bytesOf(buffer), isWritten,
        store && geometry.footprints[*store] ? &*geometry.footprints[*store]
                                             : nullptr);
  use(memory.own, geometry.grid.scratchBytes, /*writes=*/true);
  auto record = [&] {
    clear(commands, kernel, memory);
    for (size_t round = 0; round < rounds.size(); ++round)
      commands.dispatch(launch.pipeline->handle.get(), rounds[round],
                        geometry.grid.rounds[round], uses);
  };
  if (launch.step)
    commands.launch(*launch.step, std::ref(record));
  else
    record();
}

void Steps::recordStep(Commands &commands, size_t number,
                       const Memory &memory) const {
  const Launch &launch = shared->all[number];
  recordLaunch(commands, launch, passParameters(commands, {&launch, 1}, memory),
               memory);
}

void Steps::record(Commands &commands, const Memory &memory,
                   int repeats) const {
  std::vector<PushConstants> parameters =
      passParameters(commands, shared->all, memory);
  for (int repeat = 0; repeat < repeats; ++repeat) {
    std::span rest = parameters;
    for (const Launch &launch : shared->all) {
      recordLaunch(commands, launch, rest.first(roundsOf(launch)), memory);
      rest = rest.subspan(roundsOf(launch));
    }
  }
}

} // namespace postfuse::vulkan
