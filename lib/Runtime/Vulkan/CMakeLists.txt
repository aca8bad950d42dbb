# Only the headers: the loader is opened at run time, if it is ever needed.
postfuse_find(PATH POSTFUSE_VULKAN_HEADERS vulkan/vulkan_core.h libvulkan-dev)

postfuse_library(PostfuseVulkan
  Allocation.cpp
  Backend.cpp
  Capabilities.cpp
  Commands.cpp
  Device.cpp
  DeviceBuffers.cpp
  Footprint.cpp
  Groups.cpp
  Instance.cpp
  Launches.cpp
  PipelineCache.cpp
  Pipelines.cpp
  RecordedCall.cpp
  ResidentModule.cpp
  Selection.cpp
  Slabs.cpp
  Steps.cpp
  Timestamps.cpp
  Workspace.cpp
  LINK PostfuseCore PostfuseExecution PostfuseFile ${CMAKE_DL_LIBS})
target_include_directories(PostfuseVulkan SYSTEM PRIVATE
  ${POSTFUSE_VULKAN_HEADERS} ${POSTFUSE_XXHASH_INCLUDE})
target_compile_definitions(PostfuseVulkan PRIVATE VK_NO_PROTOTYPES)
