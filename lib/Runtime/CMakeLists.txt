find_package(nlohmann_json 3.11 QUIET)
if(NOT nlohmann_json_FOUND)
  message(FATAL_ERROR "postfuse needs nlohmann/json 3.11. Install it (on Debian: "
    "nlohmann-json3-dev) or set nlohmann_json_DIR.")
endif()

add_subdirectory(Execution)
add_subdirectory(Explanation)
add_subdirectory(Cpu)
add_subdirectory(Vulkan)
add_subdirectory(Api)
