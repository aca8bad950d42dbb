#include "Vulkan/Backend.h"

#include "Core/Arena.h"
#include "Core/Error.h"
#include "Vulkan/Capabilities.h"
#include "Vulkan/Steps.h"

namespace postfuse::vulkan {
namespace {

/// Gives device memory to the buffers of `plan` that `isChosen` by number.
void allocateBuffers(const Device &device, const Plan &plan,
                     std::span<const int64_t> symbols,
                     const std::function<bool(unsigned)> &isChosen,
                     std::vector<Region> &regions) {
  std::vector<unsigned> numbers;
  std::vector<int64_t> sizes;
  for (unsigned number = 0; number < plan.buffers.size(); ++number) {
    if (isChosen(number)) {
      numbers.push_back(number);
      sizes.push_back(bytesOf(plan.buffers[number], symbols));
    }
  }
  std::vector<Region> allocated = allocateRegions(device, sizes);
  for (size_t index = 0; index < numbers.size(); ++index)
    regions[numbers[index]] = allocated[index];
}

/// A module whose constants are on a device.
struct Bound {
  Bound(std::shared_ptr<Device> owner, std::shared_ptr<const Module> bound,
        std::span<const std::byte *const> host,
        std::span<const int64_t> symbols)
      : device(std::move(owner)), module(std::move(bound)), pipelines(*device),
        constants(module->plan.buffers.size()) {
    const Plan &plan = module->plan;
    std::vector<bool> isKept(plan.buffers.size());
    for (const Step &step : plan.steps)
      if (!step.once)
        for (const Access *access : readsOf(step.kernel))
          isKept[access->buffer] = true;
    for (unsigned result : plan.results)
      isKept[result] = true;

    auto allocate = [&](bool kept, std::vector<Region> &regions) {
      auto isChosen = [&](unsigned number) {
        return plan.buffers[number].constant && isKept[number] == kept;
      };
      allocateBuffers(*device, plan, symbols, isChosen, regions);
    };
    allocate(true, constants);
    // The others, such as weights before they are packed, end with this call.
    std::vector<Region> regions = constants;
    allocate(false, regions);

    std::vector<Courier::Upload> uploads;
    for (size_t number = 0; number < plan.buffers.size(); ++number)
      if (host[number] && plan.buffers[number].constant)
        uploads.push_back(
            {{host[number], size_t(bytesOf(plan.buffers[number], symbols))},
             regions[number]});
    Courier(*device).upload(uploads);
    Pipelines passing(*device);
    Steps steps(*device, passing, *module, /*once=*/true, regions, symbols);
    Commands(*device, [&](Commands &commands) {
      steps.record(commands);
    }).run();
  }

  std::shared_ptr<Device> device;
  std::shared_ptr<const Module> module;
  Pipelines pipelines;
  /// By buffer; empty for those that vary or that no call reads.
  std::vector<Region> constants;
};

/// The memory of all buffers of a call, by number.
std::vector<Region> placeBuffers(const Bound &bound,
                                 std::span<const int64_t> symbols) {
  const Plan &plan = bound.module->plan;
  std::vector<Region> regions = bound.constants;
  auto isPassed = [&](unsigned number) {
    const Buffer &buffer = plan.buffers[number];
    return !buffer.constant && buffer.role != Buffer::Role::Temporary;
  };
  allocateBuffers(*bound.device, plan, symbols, isPassed, regions);

  Arena arena = planArena(plan, symbols, regionAlignment);
  // An empty temporary may be placed at the very end.
  int64_t bytes = arena.bytes + regionAlignment;
  Region start = allocateRegions(*bound.device, {&bytes, 1}).front();
  for (const Arena::Placement &placement : arena.placements)
    regions[placement.buffer] = start + placement.offset;
  return regions;
}

/// Whether `result` may have bits that no step writes, and that the caller
/// expects to find unchanged.
bool hasGaps(const Buffer &result) {
  return !result.constant &&
         (!result.layout.strides.empty() || bitWidth(result.type) < 8);
}

/// Has one set of device buffers, so calls from several threads take turns.
class VulkanCall : public PreparedCall {
public:
  VulkanCall(std::shared_ptr<Bound> owner, std::span<const int64_t> symbols)
      : bound(std::move(owner)), regions(placeBuffers(*bound, symbols)),
        steps(*bound->device, bound->pipelines, *bound->module, /*once=*/false,
              regions, symbols),
        commands(*bound->device,
                 [&](Commands &recording) { steps.record(recording); }),
        courier(*bound->device) {
    const Plan &plan = bound->module->plan;
    auto transferOf = [&](unsigned number) {
      return Transfer{number, size_t(bytesOf(plan.buffers[number], symbols))};
    };
    for (unsigned argument : plan.arguments)
      if (!plan.buffers[argument].constant)
        inward.push_back(transferOf(argument));
    for (unsigned result : plan.results) {
      outward.push_back(transferOf(result));
      if (hasGaps(plan.buffers[result]))
        inward.push_back(outward.back());
    }
    held = planArena(plan, symbols, regionAlignment).bytes;
    for (const auto *transfers : {&inward, &outward})
      for (const Transfer &transfer : *transfers)
        held += transfer.bytes;
  }

  size_t heldBytes() const override { return held; }

  void run(std::byte **buffers, std::byte *workspace) const override {
    std::lock_guard lock(mutex);
    courier.upload(parcels<Courier::Upload>(inward, buffers));
    commands.run();
    courier.download(parcels<Courier::Download>(outward, buffers));
  }

  double time(std::byte **buffers, std::byte *workspace,
              int calls) const override {
    // Keeps a command buffer within a few megabytes.
    constexpr size_t stepsPerSubmission = 4096;
    int batch = int(stepsPerSubmission / (steps.count() + 1)) + 1;
    std::lock_guard lock(mutex);
    courier.upload(parcels<Courier::Upload>(inward, buffers));
    double seconds = 0;
    for (int left = calls; left > 0; left -= batch)
      seconds += Commands::time(*bound->device, [&](Commands &recording) {
        for (int call = 0; call < std::min(left, batch); ++call)
          steps.record(recording);
      });
    return seconds;
  }

private:
  struct Transfer {
    unsigned buffer;
    size_t bytes;
  };

  template <typename Parcel>
  std::vector<Parcel> parcels(const std::vector<Transfer> &transfers,
                              std::byte **buffers) const {
    std::vector<Parcel> all;
    all.reserve(transfers.size());
    for (auto [buffer, bytes] : transfers)
      all.push_back({{buffers[buffer], bytes}, regions[buffer]});
    return all;
  }

  std::shared_ptr<Bound> bound;
  std::vector<Region> regions;
  Steps steps;
  Commands commands;
  std::vector<Transfer> inward;
  std::vector<Transfer> outward;
  size_t held;
  mutable std::mutex mutex;
  mutable Courier courier;
};

class VulkanPlan : public BoundPlan {
public:
  explicit VulkanPlan(std::shared_ptr<Bound> bound) : bound(std::move(bound)) {}

  std::unique_ptr<PreparedCall>
  prepare(std::span<const int64_t> symbols) const override {
    return std::make_unique<VulkanCall>(bound, symbols);
  }

private:
  std::shared_ptr<Bound> bound;
};

class VulkanBackend : public Backend {
public:
  explicit VulkanBackend(std::shared_ptr<Device> device)
      : device(std::move(device)) {}

  std::string describe() const override { return device->capabilities.name; }

  std::unique_ptr<BoundPlan> bind(std::shared_ptr<const Module> module,
                                  std::span<const std::byte *const> buffers,
                                  const BoundSymbols &symbols) override {
    if (module->deviceCode.size() != module->plan.steps.size())
      fail("the module has no SPIR-V; compile it with --target=vulkan");
    return std::make_unique<VulkanPlan>(std::make_shared<Bound>(
        device, std::move(module), buffers, symbols.values));
  }

private:
  std::shared_ptr<Device> device;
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
  auto instance = std::make_unique<const Instance>();
  std::vector<VkPhysicalDevice> devices = instance->physicalDevices();
  std::vector<Capabilities> found = queryAll(*instance, devices);
  size_t chosen = selectDevice(found, device);
  return std::make_unique<VulkanBackend>(std::make_shared<Device>(
      std::move(instance), devices[chosen], found[chosen]));
}

} // namespace postfuse::vulkan
