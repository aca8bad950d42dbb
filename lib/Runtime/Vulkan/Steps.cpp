#include "Runtime/Vulkan/Steps.h"

#include "Core/Plan/Accesses.h"
#include "Core/Plan/Symbols.h"
#include "Core/Support/Error.h"

namespace postfuse::vulkan {

VkPipeline Pipelines::of(const DeviceVariant &variant) {
  std::lock_guard lock(mutex);
  Owned<VkPipeline> &pipeline = compiled[&variant];
  if (!pipeline)
    pipeline = device.pipelineFor(variant);
  return pipeline.get();
}

Steps::Steps(Device &device, Pipelines &pipelines, const Module &module,
             bool once, std::span<const int64_t> symbols)
    : symbols(symbols.begin(), symbols.end()) {
  std::vector<int64_t> entries = {0};
  size_t parameterCount = 0;
  int64_t scratchBytes = 0;
  for (size_t number = 0; number < module.plan.steps.size(); ++number) {
    const Step &step = module.plan.steps[number];
    if (step.once != once)
      continue;
    const DeviceVariant &variant =
        selectVariant(module.deviceCode[number], device.capabilities, symbols);
    Grid grid = gridOf(variant, device.capabilities, symbols);
    std::vector<Operand> operands;
    auto use = [&](unsigned buffer, bool isWritten) {
      operands.push_back(
          {buffer, bytesOf(module.plan.buffers[buffer], symbols), isWritten});
    };
    for (const Access *access : readsOf(step.kernel))
      use(access->buffer, /*isWritten=*/false);
    for (unsigned buffer : buffersWrittenBy(step.kernel))
      use(buffer, /*isWritten=*/true);
    launches.push_back({&step.kernel, &variant,
                        grid.tiles ? pipelines.of(variant) : VK_NULL_HANDLE,
                        grid, std::move(operands),
                        int64_t(std::span(entries).size_bytes())});
    if (!once)
      launches.back().step = number;
    entries.insert(entries.end(), variant.tables.begin(), variant.tables.end());
    parameterCount += variant.parameters.size() * grid.rounds.size();
    scratchBytes = std::max(scratchBytes, grid.scratchBytes);
  }

  std::span bytes = std::as_bytes(std::span(entries));
  data =
      allocateRegion(device, bytes.size() + parameterCount * sizeof(uint64_t));
  overflow = data + bytes.size();
  scratch = scratchBytes ? allocateRegion(device, scratchBytes) : data;
  StagingBuffer::Upload upload{bytes, data};
  StagingBuffer(device).upload({&upload, 1});
}

uint64_t Steps::valueOf(const ShaderParameter &parameter, const Launch &launch,
                        size_t round, std::span<const Region> regions) const {
  unsigned index = parameter.index;
  switch (parameter.kind) {
  case ShaderParameter::Kind::Buffer:
    if (index >= regions.size() || !regions[index].allocation)
      fail("a shader uses buffer ", index, ", which its step does not have");
    return regions[index].address();
  case ShaderParameter::Kind::Symbol:
    if (index >= symbols.size())
      fail("a shader uses symbol ", index, ", but there are ", symbols.size());
    return symbols[index];
  case ShaderParameter::Kind::Tables:
    return data.address() + launch.tables;
  case ShaderParameter::Kind::Scratch:
    return scratch.address();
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
                      std::span<const Region> regions) const {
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
            valueOf(parameters[index], launch, round, regions);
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
                  std::span<const Region> regions) const {
  if (kernel.cleared.empty())
    return;
  commands.fullBarrier();
  for (const ClearedBytes &cleared : kernel.cleared) {
    Region region = regions[cleared.buffer] + cleared.offset.evaluate(symbols);
    int64_t bytes = cleared.count.evaluate(symbols);
    // Vulkan fills only whole words, so the bytes at either end are copied.
    constexpr int64_t word = sizeof(uint32_t);
    int64_t head =
        std::min(bytes, roundUp(region.offset, word) - region.offset);
    int64_t middle = roundDown(bytes - head, word);
    commands.copy(data, region, head);
    commands.clear(region + head, middle);
    commands.copy(data, region + head + middle, bytes - head - middle);
  }
  commands.fullBarrier();
}

void Steps::recordLaunch(Commands &commands, const Launch &launch,
                         const Parameters &parameters,
                         std::span<const Region> regions) const {
  const Kernel &kernel = *launch.kernel;
  if (isPlainCopy(kernel) &&
      regions[kernel.loads[0].buffer].address() ==
          regions[kernel.stores[0].access.buffer].address())
    return;
  std::vector<MemoryUse> uses;
  auto use = [&](const Region &region, int64_t bytes, bool writes) {
    if (bytes > 0)
      uses.push_back({region.address(), region.address() + bytes, writes});
  };
  for (const Operand &operand : launch.operands)
    use(regions[operand.buffer], operand.bytes, operand.isWritten);
  use(scratch, launch.grid.scratchBytes, /*writes=*/true);
  auto record = [&] {
    clear(commands, kernel, regions);
    for (size_t round = 0; round < parameters.size(); ++round)
      commands.dispatch(launch.pipeline, parameters[round],
                        launch.grid.rounds[round], uses);
  };
  if (launch.step)
    commands.launch(*launch.step, record);
  else
    record();
}

void Steps::recordStep(Commands &commands, size_t number,
                       std::span<const Region> regions) const {
  const Launch &launch = launches[number];
  recordLaunch(commands, launch,
               passParameters(commands, {&launch, 1}, regions).front(),
               regions);
}

void Steps::record(Commands &commands, std::span<const Region> regions,
                   int repeats) const {
  std::vector<Parameters> parameters =
      passParameters(commands, launches, regions);
  for (int repeat = 0; repeat < repeats; ++repeat)
    for (size_t number = 0; number < launches.size(); ++number)
      recordLaunch(commands, launches[number], parameters[number], regions);
}

} // namespace postfuse::vulkan
