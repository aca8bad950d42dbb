postfuse_unit_test(postfuse-vulkan-test
  FailureTest.cpp
  SelectionTest.cpp
  LINK PostfuseSupport PostfuseTestCompile)
target_include_directories(postfuse-vulkan-test SYSTEM PRIVATE
  ${POSTFUSE_VULKAN_HEADERS})
postfuse_test_on_lavapipe(postfuse-vulkan-test)
