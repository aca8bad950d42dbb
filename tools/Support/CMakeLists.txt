find_package(nlohmann_json 3.11 REQUIRED)

postfuse_library(PostfuseSupport
  Arguments.cpp
  Call.cpp
  CommandLine.cpp
  Compare.cpp
  Driver.cpp
  Elements.cpp
  Measure.cpp
  Npy.cpp
  OutputFiles.cpp
  Physical.cpp
  Printing.cpp
  Report.cpp
  LINK PostfuseRuntime)
target_link_libraries(PostfuseSupport PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(PostfuseSupport PUBLIC ${PROJECT_SOURCE_DIR}/tools)
target_compile_definitions(PostfuseSupport PRIVATE
  POSTFUSE_VERSION="${PROJECT_VERSION}")

postfuse_library(PostfuseFrontend USES_MLIR
  Frontend.cpp
  Tolerance.cpp
  LINK PostfuseCompiler PostfuseReference PostfuseSupport PostfuseToRuntimeCalls)
