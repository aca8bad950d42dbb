# A third party's plugin, which links its own copy of postfuse.
add_library(postfuse-test-plugin MODULE Plugin.cpp)
postfuse_configure(postfuse-test-plugin)
target_link_libraries(postfuse-test-plugin PRIVATE postfuse::mlir)
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(postfuse-test-plugin PRIVATE -fno-rtti)
endif()
target_compile_options(postfuse-test-plugin PRIVATE -O0)
