// The C API of buffers.

#include "Core/Support/AlignedMemory.h"
#include "Runtime/Api/Guard.h"

using namespace postfuse;
using namespace postfuse::runtime;

static_assert(PostfuseBufferAlignment == DeviceMemory::alignment);

struct PostfuseBuffer {
  /// The address of `size` bytes at `offset`. Throws Error if there are fewer.
  std::byte *locate(size_t offset, size_t size) const {
    if (isInherited(device))
      refuseInheritedDevice();
    if (offset > bytes || size > bytes - offset)
      fail("expected a range within the buffer's ", bytes, " bytes, got ", size,
           " bytes at offset ", offset);
    return start.get() + offset;
  }

  /// Null on the host.
  std::shared_ptr<DeviceMemory> device;
  std::shared_ptr<std::byte> start;
  size_t bytes = 0;
};

static std::shared_ptr<std::byte> allocateOnHost(size_t bytes) {
  auto memory = std::make_shared<AlignedMemory>(bytes);
  return {memory, memory->data()};
}

PostfuseError *postfuseAllocateBuffer(const PostfuseFunction *function,
                                      size_t bytes, PostfuseBuffer **buffer) {
  return guard([&] {
    *required(buffer, "buffer") = nullptr;
    const auto &device = required(function, "function")->deviceMemory();
    if (isInherited(device))
      refuseInheritedDevice();
    *buffer = new PostfuseBuffer{
        device, device ? device->allocate(bytes) : allocateOnHost(bytes),
        bytes};
  });
}

void postfuseReleaseBuffer(PostfuseBuffer *buffer) {
  if (buffer && !isInherited(buffer->device))
    delete buffer;
}

PostfuseError *postfuseWriteBuffer(PostfuseBuffer *buffer, size_t offset,
                                   const void *bytes, size_t size) {
  return guard([&] {
    std::byte *address = required(buffer, "buffer")->locate(offset, size);
    std::span<const std::byte> source = spanOf(bytes, size, "bytes");
    if (buffer->device)
      buffer->device->write(address, source);
    else
      std::ranges::copy(source, address);
  });
}

PostfuseError *postfuseReadBuffer(const PostfuseBuffer *buffer, size_t offset,
                                  void *bytes, size_t size) {
  return guard([&] {
    const std::byte *address = required(buffer, "buffer")->locate(offset, size);
    std::span destination =
        spanOf(static_cast<std::byte *>(bytes), size, "bytes");
    if (buffer->device)
      buffer->device->read(address, destination);
    else
      std::copy_n(address, size, destination.begin());
  });
}

void *postfuseBufferData(const PostfuseBuffer *buffer) {
  return buffer ? buffer->start.get() : nullptr;
}

DLDevice postfuseBufferDevice(const PostfuseBuffer *buffer) {
  if (buffer && buffer->device)
    return {kDLVulkan, buffer->device->number()};
  return {kDLCPU, 0};
}
