#include "Runtime/Vulkan/Commands.h"

#include "Core/Support/Error.h"
#include "Runtime/Execution/Profile.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace postfuse::vulkan {

static constexpr const char *recording = "record commands";

Commands::Commands(Device &device) : device(device) {
  const Instance &vk = device.vk;
  pool = device.create(vk.vkCreateCommandPool, vk.vkDestroyCommandPool,
                       {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                        .queueFamilyIndex = device.capabilities.queueFamily},
                       recording);
  fence = device.create(vk.vkCreateFence, vk.vkDestroyFence,
                        {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, recording);
}

Commands::Commands(Device &device, const Recorder &record) : Commands(device) {
  begin(0);
  record(*this);
  end();
}

void Commands::stream(const Recorder &record) {
  Device::Run run(device);
  streaming = &run;
  wasFlushed = false;
  condition.reset();
  reset();
  record(*this);
  end();
  run.finish(buffer, fence.get());
}

void Commands::begin(size_t piece) {
  if (piece == pieces.size()) {
    VkCommandBufferAllocateInfo info{
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = pool.get(),
        .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
        .commandBufferCount = 1};
    check(device.vk.vkAllocateCommandBuffers(device.handle(), &info, &buffer),
          recording);
    pieces.push_back(buffer);
  }
  buffer = pieces[piece];
  current = piece;
  dispatches = 0;
  VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(device.vk.vkBeginCommandBuffer(buffer, &info), recording);
  if (condition)
    device.vkCmdBeginConditionalRenderingEXT(buffer, &*condition);
}

void Commands::endPiece() {
  if (condition)
    device.vkCmdEndConditionalRenderingEXT(buffer);
  check(device.vk.vkEndCommandBuffer(buffer), recording);
}

void Commands::end() {
  fullBarrier();
  endPiece();
}

void Commands::reset() {
  pending.clear();
  check(device.vk.vkResetCommandPool(device.handle(), pool.get(), 0),
        recording);
  begin(0);
}

void Commands::flush() {
  wasFlushed = true;
  end();
  if (streaming)
    streaming->finish(buffer, fence.get());
  else
    run();
  reset();
}

void Commands::run() const {
  Device::Run(device).finish(buffer, fence.get());
  if (profiledSteps.empty())
    return;
  runtime::Profile &profile = *runtime::Profile::current();
  // The two clocks are taken to agree at the end of the last launch.
  double origin = profile.now();
  std::vector<double> seconds = timestamps.read();
  origin -= seconds.back();
  for (size_t index = 0; index < profiledSteps.size(); ++index)
    profile.addLaunch(profiledSteps[index], origin + seconds[2 * index],
                      origin + seconds[2 * index + 1]);
}

void Commands::wait(VkPipelineStageFlags stages, VkAccessFlags accesses) {
  VkMemoryBarrier memory{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                         .srcAccessMask = accesses,
                         .dstAccessMask = accesses};
  device.vk.vkCmdPipelineBarrier(buffer, stages, stages, 0, 1, &memory, 0,
                                 nullptr, 0, nullptr);
  pending.clear();
}

static constexpr VkAccessFlags deviceAccesses =
    VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT |
    VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;

void Commands::deviceBarrier() {
  wait(VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
       deviceAccesses);
}

void Commands::conditionBarrier() {
  wait(VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT |
           VK_PIPELINE_STAGE_CONDITIONAL_RENDERING_BIT_EXT,
       deviceAccesses | VK_ACCESS_CONDITIONAL_RENDERING_READ_BIT_EXT);
}

void Commands::fullBarrier() {
  wait(VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT |
           VK_PIPELINE_STAGE_HOST_BIT,
       VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT);
}

void Commands::copy(const Region &from, const Region &to, int64_t bytes) {
  VkBufferCopy span{VkDeviceSize(from.offset), VkDeviceSize(to.offset),
                    VkDeviceSize(bytes)};
  if (bytes > 0)
    device.vk.vkCmdCopyBuffer(buffer, from.buffer(), to.buffer(), 1, &span);
}

void Commands::update(const Region &region, std::span<const uint64_t> words) {
  // The most that one command may carry.
  constexpr size_t largestUpdate = 65536;
  std::span bytes = std::as_bytes(words);
  for (size_t done = 0; done < bytes.size(); done += largestUpdate)
    device.vk.vkCmdUpdateBuffer(buffer, region.buffer(), region.offset + done,
                                std::min(largestUpdate, bytes.size() - done),
                                &bytes[done]);
}

void Commands::clear(const Region &region, int64_t bytes) {
  if (bytes > 0)
    device.vk.vkCmdFillBuffer(buffer, region.buffer(), region.offset, bytes, 0);
}

void Commands::dispatch(VkPipeline pipeline, const PushConstants &parameters,
                        std::array<uint32_t, 2> groups,
                        std::span<const MemoryUse> uses) {
  // The device takes about twice as long over a small dispatch as the host
  // does, so it is still busy with one piece when the next is ready. Barriers
  // reach back to earlier submissions.
  constexpr size_t firstPiece = 32;
  if (streaming && dispatches++ == firstPiece << current) {
    endPiece();
    streaming->submit(buffer);
    begin(current + 1);
  }

  // Keeps the search short. So many dispatches fill a device anyway.
  constexpr size_t mostPending = 256;
  if (pending.size() > mostPending ||
      std::ranges::find_first_of(pending, uses, &MemoryUse::conflictsWith) !=
          pending.end())
    wait(VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
         VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT);
  pending.insert(pending.end(), uses.begin(), uses.end());

  const Instance &vk = device.vk;
  vk.vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vk.vkCmdPushConstants(buffer, device.pipelineLayout(),
                        VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(parameters),
                        parameters.data());
  vk.vkCmdDispatch(buffer, groups[0], groups[1], 1);
}

bool Commands::canTestConditions() const {
  return device.capabilities.testsConditions && !runtime::Profile::current();
}

void Commands::onlyIf(const Region &word, bool expected,
                      const std::function<void()> &record) {
  conditionBarrier();
  condition = {.sType = VK_STRUCTURE_TYPE_CONDITIONAL_RENDERING_BEGIN_INFO_EXT,
               .buffer = word.buffer(),
               .offset = VkDeviceSize(word.offset)};
  if (!expected)
    condition->flags = VK_CONDITIONAL_RENDERING_INVERTED_BIT_EXT;
  device.vkCmdBeginConditionalRenderingEXT(buffer, &*condition);
  record();
  device.vkCmdEndConditionalRenderingEXT(buffer);
  condition.reset();
}

void Commands::launch(unsigned step, const std::function<void()> &record) {
  if (!runtime::Profile::current())
    return record();
  timestamps.write(buffer);
  record();
  timestamps.write(buffer);
  fullBarrier();
  profiledSteps.push_back(step);
}

double Commands::time(Device &device, const Recorder &record) {
  Commands timed(device, [&](Commands &commands) {
    commands.timestamps.write(commands.buffer);
    record(commands);
    commands.timestamps.write(commands.buffer);
  });
  timed.run();
  return timed.timestamps.read().back();
}

template <typename Byte>
void StagingBuffer::copyBatch(const std::vector<Transfer<Byte>> &transfers) {
  auto forEachTransfer = [&](auto action) {
    Region staged{memory};
    for (const Transfer<Byte> &transfer : transfers) {
      action(transfer, staged, staged.mapped());
      staged.offset += transfer.host.size();
    }
  };
  if (!copies)
    copies.emplace(device);
  copies->stream([&](Commands &commands) {
    forEachTransfer(
        [&](auto &transfer, const Region &staged, std::byte *bytes) {
          if constexpr (std::is_const_v<Byte>) {
            std::memcpy(bytes, transfer.host.data(), transfer.host.size());
            commands.copy(staged, transfer.region, transfer.host.size());
          } else {
            commands.copy(transfer.region, staged, transfer.host.size());
          }
        });
  });
  if constexpr (!std::is_const_v<Byte>)
    forEachTransfer(
        [&](auto &transfer, const Region &, const std::byte *bytes) {
          std::memcpy(transfer.host.data(), bytes, transfer.host.size());
        });
}

template <typename Byte>
void StagingBuffer::copy(std::span<const Transfer<Byte>> transfers) {
  // A batch of this size takes far longer than it takes to start one.
  constexpr size_t largestBatch = 16 << 20;
  size_t total = 0;
  for (const Transfer<Byte> &transfer : transfers)
    total += transfer.host.size();
  size_t capacity = std::min(total, largestBatch);
  if (capacity == 0)
    return;
  if (!memory || memory->mapped.size() < capacity)
    memory =
        std::make_shared<Allocation>(device, capacity, Allocation::Place::Host);

  std::vector<Transfer<Byte>> batch;
  size_t room = capacity;
  for (Transfer<Byte> rest : transfers) {
    while (!rest.host.empty()) {
      size_t taken = std::min(room, rest.host.size());
      batch.push_back({rest.host.first(taken), rest.region});
      rest = {rest.host.subspan(taken), rest.region + taken};
      room -= taken;
      if (room == 0) {
        copyBatch(std::exchange(batch, {}));
        room = capacity;
      }
    }
  }
  if (!batch.empty())
    copyBatch(batch);
}

void StagingBuffer::upload(std::span<const Upload> transfers) {
  copy(transfers);
}

void StagingBuffer::download(std::span<const Download> transfers) {
  copy(transfers);
}

} // namespace postfuse::vulkan
