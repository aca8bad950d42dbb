postfuse_library(PostfuseCompilerApi USES_MLIR
  Api.cpp
  LINK PostfuseCompiler PostfuseCpu PostfuseHandles)

# The C API as a shared library, which exports nothing else. It is never
# unloaded, since the modules that it makes call into it when they are released.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
add_library(postfuse-compiler SHARED $<TARGET_OBJECTS:PostfuseCompilerApi>)
target_link_libraries(postfuse-compiler
  PUBLIC postfuse PRIVATE PostfuseCompilerApi)
target_link_options(postfuse-compiler PRIVATE
  LINKER:--version-script=${exports} LINKER:--no-undefined LINKER:-z,nodelete)
set_target_properties(postfuse-compiler PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${exports})
postfuse_link_mlir_privately(postfuse-compiler)
