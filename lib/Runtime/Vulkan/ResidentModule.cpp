#include "Runtime/Vulkan/ResidentModule.h"

#include "Core/File/FileMapping.h"
#include "Core/Plan/Accesses.h"
#include "Core/Plan/Groups.h"
#include "Core/Plan/Symbols.h"

namespace postfuse::vulkan {

/// Whether each buffer is one that calls read.
static std::vector<bool> findKept(const Plan &plan) {
  std::vector<bool> isKept(plan.buffers.size());
  for (const Step &step : plan.steps)
    if (!step.once)
      for (const Access *access : readsOf(step.kernel))
        isKept[access->buffer] = true;
  for (const StepGroup &group : plan.groups)
    for (unsigned buffer : buffersOf(group))
      isKept[buffer] = true;
  return isKept;
}

ResidentModule::ResidentModule(std::shared_ptr<DeviceBuffers> memory,
                               Module source,
                               std::span<const std::byte *const> host,
                               std::span<const int64_t> symbols)
    : blocks(std::move(memory)), device(blocks->device()),
      module(std::move(source)), pipelines(device, module),
      kinds(module, pipelines, /*once=*/false), workspaces(device),
      constants(module.plan.buffers.size()) {
  Plan &plan = module.plan;
  std::vector<bool> isKept = findKept(plan);
  std::vector<int64_t> bytes;
  bytes.reserve(plan.buffers.size());
  for (const Buffer &buffer : plan.buffers)
    bytes.push_back(buffer.constant ? bytesOf(buffer, symbols) : 0);
  auto allocate = [&](bool kept, std::vector<Region> &regions) {
    std::vector<Request> requests;
    for (size_t number = 0; number < plan.buffers.size(); ++number)
      if (plan.buffers[number].constant && isKept[number] == kept)
        requests.push_back({&regions[number], bytes[number]});
    allocateRegions(device, requests);
  };
  allocate(true, constants);
  // The others, such as weights before they are packed, end with this call.
  std::vector<Region> regions = constants;
  allocate(false, regions);

  std::vector<StagingBuffer::Upload> uploads;
  for (size_t number = 0; number < plan.buffers.size(); ++number)
    if (host[number] && plan.buffers[number].constant)
      uploads.push_back(
          {{host[number], size_t(bytes[number])}, regions[number]});
  StagingBuffer(device).upload(uploads);
  dropPages(plan);
  for (Buffer &buffer : plan.buffers)
    buffer.literal = {};

  StepKinds once(module, pipelines, /*once=*/true);
  Steps steps(once, device.capabilities,
              {{symbols.begin(), symbols.end()}, bytes});
  Region own = allocateRegion(device, steps.ownBytes());
  Commands(device, [&](Commands &commands) {
    steps.record(commands, {regions, own});
  }).run();
  pipelines.clear();

  std::vector<StagingBuffer::Download> flags;
  for (const Check &check : plan.checks)
    if (plan.buffers[check.flag].constant)
      flags.push_back(
          {{const_cast<std::byte *>(host[check.flag]), sizeof(Flag)},
           regions[check.flag]});
  StagingBuffer(device).download(flags);
}

} // namespace postfuse::vulkan
