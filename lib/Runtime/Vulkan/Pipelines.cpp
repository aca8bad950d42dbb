#include "Runtime/Vulkan/Pipelines.h"

#include "Runtime/Vulkan/Commands.h"

namespace postfuse::vulkan {

Pipelines::Pipelines(Device &device, const Module &module)
    : device(device), zeroWord(allocateRegion(device, sizeof(uint32_t))),
      cache(device, module) {
  Commands(device, [&](Commands &commands) {
    commands.clear(zeroWord, sizeof(uint32_t));
  }).run();
}

std::vector<const Pipeline *>
Pipelines::of(std::span<const DeviceVariant *const> variants) {
  std::scoped_lock lock(mutex);
  std::vector<const DeviceVariant *> missing;
  for (const DeviceVariant *variant : variants)
    if (!compiled.contains(variant))
      missing.push_back(variant);
  if (!missing.empty())
    compile(missing);
  std::vector<const Pipeline *> found;
  for (const DeviceVariant *variant : variants)
    found.push_back(&compiled.at(variant));
  return found;
}

void Pipelines::clear() {
  std::scoped_lock lock(mutex);
  compiled.clear();
}

void Pipelines::compile(std::span<const DeviceVariant *const> variants) {
  std::map<const DeviceVariant *, Pipeline> made;
  std::vector<Request> requests;
  std::vector<StagingBuffer::Upload> uploads;
  for (const DeviceVariant *variant : variants) {
    Pipeline &pipeline = made[variant];
    pipeline.handle = device.pipelineFor(*variant, cache.handle());
    if (std::span bytes = std::as_bytes(std::span(variant->tables));
        !bytes.empty()) {
      requests.push_back({&pipeline.tables, std::ssize(bytes)});
      uploads.push_back({bytes, {}});
    }
  }
  allocateRegions(device, requests);
  for (size_t number = 0; number < uploads.size(); ++number)
    uploads[number].region = *requests[number].region;
  StagingBuffer(device).upload(uploads);
  compiled.merge(made);
  cache.save();
}

} // namespace postfuse::vulkan
