#include "Runtime/Vulkan/Backend.h"

#include "Core/Support/Error.h"
#include "Runtime/Vulkan/Capabilities.h"
#include "Runtime/Vulkan/RecordedCall.h"

namespace postfuse::vulkan {
namespace {

class VulkanPlan : public BoundPlan {
public:
  explicit VulkanPlan(std::shared_ptr<ResidentModule> resident)
      : resident(std::move(resident)) {}

  std::unique_ptr<PreparedCall>
  prepare(const ResolvedPlan &resolved,
          const PreparedCall *previous) const override {
    return std::make_unique<RecordedCall>(resident, resolved,
                                          /*isFirstShape=*/!previous);
  }

private:
  std::shared_ptr<ResidentModule> resident;
};

class VulkanBackend : public Backend {
public:
  explicit VulkanBackend(std::shared_ptr<DeviceBuffers> blocks)
      : blocks(std::move(blocks)) {}

  std::string describe() const override {
    return blocks->device().capabilities.name;
  }

  std::shared_ptr<DeviceMemory> deviceMemory() const override { return blocks; }

  std::unique_ptr<BoundPlan> bind(std::shared_ptr<const Module> module,
                                  std::span<const std::byte *const> buffers,
                                  const BoundSymbols &symbols) override {
    if (module->deviceCode.size() != module->plan.steps.size())
      fail("the module has no SPIR-V; compile it with --target=vulkan, or with "
           "the option deviceCode");
    return std::make_unique<VulkanPlan>(std::make_shared<ResidentModule>(
        blocks, *module, buffers, symbols.values));
  }

private:
  std::shared_ptr<DeviceBuffers> blocks;
};

std::vector<Capabilities> queryAll(const Instance &instance,
                                   std::span<const VkPhysicalDevice> devices) {
  std::vector<Capabilities> all;
  for (VkPhysicalDevice device : devices)
    all.push_back(queryCapabilities(instance, device));
  return all;
}

} // namespace

std::vector<std::string> listDevices() {
  Instance instance;
  std::vector<std::string> lines;
  for (const Capabilities &found :
       queryAll(instance, instance.physicalDevices()))
    lines.push_back(describe(found));
  return lines;
}

std::unique_ptr<Backend> createBackend(std::string_view device) {
  return createBackend(std::make_unique<const Instance>(), device);
}

std::unique_ptr<Backend> createBackend(std::unique_ptr<const Instance> instance,
                                       std::string_view device) {
  std::vector<VkPhysicalDevice> devices = instance->physicalDevices();
  std::vector<Capabilities> found = queryAll(*instance, devices);
  size_t chosen = selectDevice(found, device);

  // All who choose one device share it, and so each other's blocks. One
  // that was lost stays with its users, and is opened anew for the others.
  static std::mutex mutex;
  static std::map<std::pair<size_t, std::string>, std::weak_ptr<DeviceBuffers>>
      open;
  std::scoped_lock lock(mutex);
  std::weak_ptr<DeviceBuffers> &entry = open[{chosen, found[chosen].name}];
  std::shared_ptr<DeviceBuffers> blocks = entry.lock();
  if (!blocks || blocks->device().isLost())
    entry = blocks = std::make_shared<DeviceBuffers>(
        std::make_unique<Device>(std::move(instance), devices[chosen],
                                 found[chosen]),
        chosen);
  return std::make_unique<VulkanBackend>(std::move(blocks));
}

} // namespace postfuse::vulkan
