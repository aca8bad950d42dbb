#ifndef POSTFUSE_RUNTIME_VULKAN_BACKEND_H
#define POSTFUSE_RUNTIME_VULKAN_BACKEND_H

#include "Runtime/Execution/Backend.h"

namespace postfuse::vulkan {

class Instance;

/// A line for each device, in the order of their numbers: its name, and its
/// matrix units or why it cannot be used. Throws Error if there is no Vulkan.
std::vector<std::string> listDevices();

/// `device` is a number or a part of a name. If it is empty, this takes the
/// first usable GPU of the best kind: discrete, integrated, or any other. It
/// takes a software device only if there is no GPU, not even an unusable one.
std::unique_ptr<Backend> createBackend(std::string_view device);
/// The same through `instance`, in which a test can put functions that fail. It
/// is dropped if the device is open already.
std::unique_ptr<Backend> createBackend(std::unique_ptr<const Instance> instance,
                                       std::string_view device);

} // namespace postfuse::vulkan

#endif // POSTFUSE_RUNTIME_VULKAN_BACKEND_H
