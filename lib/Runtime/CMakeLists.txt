add_subdirectory(Execution)
add_subdirectory(Cpu)
add_subdirectory(Vulkan)
add_subdirectory(Api)
