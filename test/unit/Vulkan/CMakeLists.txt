postfuse_unit_test(postfuse-vulkan-test
  SelectionTest.cpp
  LINK PostfuseVulkan)
