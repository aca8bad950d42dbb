# What the compiler's C API needs in order to hand a module over.
postfuse_library(PostfuseHandles
  Handles.cpp
  LINK PostfuseExecution)
target_compile_definitions(PostfuseHandles INTERFACE
  POSTFUSE_VERSION="${PROJECT_VERSION}")

postfuse_library(PostfuseRuntime
  Api.cpp
  BufferApi.cpp
  MlirCalls.cpp
  ModuleApi.cpp
  ProfileApi.cpp
  ProfileReport.cpp
  Targets.cpp
  LINK PostfuseCpu PostfuseExplanation PostfuseHandles PostfuseVulkan
       nlohmann_json::nlohmann_json)

# The C API as a shared library, which exports nothing else.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
add_library(postfuse SHARED $<TARGET_OBJECTS:PostfuseRuntime>)
target_link_libraries(postfuse PRIVATE PostfuseRuntime)
target_link_options(postfuse PRIVATE
  LINKER:--version-script=${exports} LINKER:--no-undefined)
target_include_directories(postfuse INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(postfuse PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${exports})
