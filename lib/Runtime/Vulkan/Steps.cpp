#include "Runtime/Vulkan/Steps.h"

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
  for (size_t number = 0; number < module.plan.steps.size(); ++number) {
    const Step &step = module.plan.steps[number];
    if (step.once != once)
      continue;
    const DeviceVariant &variant =
        selectVariant(module.deviceCode[number], device.capabilities, symbols);
    std::array groups = foldGrid(variant, device.capabilities, symbols);
    launches.push_back({&step.kernel, &variant,
                        groups[0] ? pipelines.of(variant) : VK_NULL_HANDLE,
                        groups, int64_t(std::span(entries).size_bytes())});
    entries.insert(entries.end(), variant.tables.begin(), variant.tables.end());
    parameterCount += variant.parameters.size();
  }

  std::span bytes = std::as_bytes(std::span(entries));
  data =
      allocateRegion(device, bytes.size() + parameterCount * sizeof(uint64_t));
  overflow = data + bytes.size();
  StagingBuffer::Upload upload{bytes, data};
  StagingBuffer(device).upload({&upload, 1});
}

uint64_t Steps::valueOf(const ShaderParameter &parameter, const Launch &launch,
                        std::span<const Region> regions) const {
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
  }
  fail("a shader has a parameter of unknown kind ", int(parameter.kind));
}

std::vector<PushConstants>
Steps::passParameters(Commands &commands,
                      std::span<const Region> regions) const {
  std::vector<PushConstants> all;
  std::vector<uint64_t> others;
  for (const Launch &launch : launches) {
    PushConstants &pushed = all.emplace_back();
    pushed.back() = overflow.address() + std::span(others).size_bytes();
    const std::vector<ShaderParameter> &parameters = launch.variant->parameters;
    for (size_t index = 0; index < parameters.size(); ++index)
      (index < ShaderParameter::pushed ? pushed[index]
                                       : others.emplace_back()) =
          valueOf(parameters[index], launch, regions);
  }
  if (!others.empty()) {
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

void Steps::record(Commands &commands, std::span<const Region> regions,
                   int repeats) const {
  std::vector<PushConstants> parameters = passParameters(commands, regions);
  for (int repeat = 0; repeat < repeats; ++repeat) {
    for (size_t number = 0; number < launches.size(); ++number) {
      const Launch &launch = launches[number];
      clear(commands, *launch.kernel, regions);
      if (launch.pipeline) {
        commands.dispatch(launch.pipeline, parameters[number], launch.groups);
        commands.barrier();
      }
    }
  }
}

} // namespace postfuse::vulkan
