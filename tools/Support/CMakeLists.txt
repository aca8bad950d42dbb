find_package(nlohmann_json 3.11 QUIET)
if(NOT nlohmann_json_FOUND)
  message(FATAL_ERROR "postfuse needs nlohmann/json 3.11. Install it (on Debian: "
    "nlohmann-json3-dev) or set nlohmann_json_DIR.")
endif()

postfuse_library(PostfuseSupport
  Arguments.cpp
  Call.cpp
  CommandLine.cpp
  Compare.cpp
  Driver.cpp
  Elements.cpp
  Inputs.cpp
  Measure.cpp
  Npy.cpp
  OutputFiles.cpp
  Physical.cpp
  Printing.cpp
  Report.cpp
  LINK PostfuseRuntime)
target_link_libraries(PostfuseSupport PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(PostfuseSupport PUBLIC ${PROJECT_SOURCE_DIR}/tools)

if(POSTFUSE_RUNTIME_ONLY)
  return()
endif()

postfuse_library(PostfuseFrontend USES_MLIR
  Frontend.cpp
  LINK PostfuseCompiler PostfuseReference PostfuseSupport PostfuseToRuntimeCalls)
