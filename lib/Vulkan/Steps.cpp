#include "Vulkan/Steps.h"

#include "Core/Error.h"

namespace postfuse::vulkan {

VkPipeline Pipelines::of(const DeviceVariant &variant) {
  std::lock_guard lock(mutex);
  Owned<VkPipeline> &pipeline = compiled[&variant];
  if (!pipeline)
    pipeline = device.pipelineFor(variant);
  return pipeline.get();
}

static uint64_t valueOf(const ShaderParameter &parameter,
                        std::span<const Region> regions,
                        std::span<const int64_t> symbols,
                        const Region &tables) {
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
    return tables.address();
  }
  fail("a shader has a parameter of unknown kind ", int(parameter.kind));
}

Steps::Steps(Device &device, Pipelines &pipelines, const Module &module,
             bool once, std::span<const Region> regions,
             std::span<const int64_t> symbols) {
  std::vector<const DeviceVariant *> variants;
  size_t mostEntries = 1;
  for (size_t number = 0; number < module.plan.steps.size(); ++number) {
    const Step &step = module.plan.steps[number];
    if (step.once != once)
      continue;
    const DeviceVariant &variant =
        selectVariant(module.deviceCode[number], device.capabilities, symbols);
    variants.push_back(&variant);
    mostEntries += variant.tables.size() + variant.parameters.size();

    Launch &launch = launches.emplace_back();
    for (const ClearedBytes &cleared : step.kernel.cleared)
      launch.clearings.push_back(
          {regions[cleared.buffer] + cleared.offset.evaluate(symbols),
           cleared.count.evaluate(symbols)});
    launch.groups = foldGrid(variant, device.capabilities, symbols);
    if (launch.groups[0] != 0)
      launch.pipeline = pipelines.of(variant);
  }

  int64_t bytes = mostEntries * sizeof(uint64_t);
  data = allocateRegions(device, {&bytes, 1}).front();
  std::vector<uint64_t> entries = {0};
  auto end = [&] { return data + entries.size() * sizeof(uint64_t); };
  for (size_t number = 0; number < launches.size(); ++number) {
    const DeviceVariant &variant = *variants[number];
    PushConstants &pushed = launches[number].parameters;
    Region tables = end();
    entries.insert(entries.end(), variant.tables.begin(), variant.tables.end());
    pushed.back() = end().address();
    for (size_t index = 0; index < variant.parameters.size(); ++index)
      (index < ShaderParameter::pushed ? pushed[index]
                                       : entries.emplace_back()) =
          valueOf(variant.parameters[index], regions, symbols, tables);
  }
  Courier::Upload upload{std::as_bytes(std::span(entries)), data};
  Courier(device).upload({&upload, 1});
}

/// Vulkan fills only whole words, so the bytes at either end are copied.
void Steps::clear(Commands &commands, const Clearing &clearing) const {
  constexpr int64_t word = sizeof(uint32_t);
  const auto &[region, bytes] = clearing;
  int64_t head = std::min(bytes, roundUp(region.offset, word) - region.offset);
  int64_t middle = roundDown(bytes - head, word);
  commands.copy(data, region, head);
  commands.clear(region + head, middle);
  commands.copy(data, region + head + middle, bytes - head - middle);
}

void Steps::record(Commands &commands) const {
  for (const Launch &launch : launches) {
    if (!launch.clearings.empty()) {
      commands.fullBarrier();
      for (const Clearing &clearing : launch.clearings)
        clear(commands, clearing);
      commands.fullBarrier();
    }
    if (launch.pipeline) {
      commands.dispatch(launch.pipeline, launch.parameters, launch.groups);
      commands.barrier();
    }
  }
}

} // namespace postfuse::vulkan
