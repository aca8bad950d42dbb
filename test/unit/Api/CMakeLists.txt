# These see what a user sees: the public headers and the shared libraries.
postfuse_unit_test(postfuse-api-test
  BufferTest.cpp
  CompileTest.cpp
  EnvironmentTest.cpp
  MemoryTest.cpp
  ModuleTest.cpp
  ResourceTest.cpp
  LINK postfuse-compiler)

# Vulkan is lavapipe, under the validation layers, which print what they find.
file(GLOB driver /usr/share/vulkan/icd.d/lvp_icd*.json)
file(GLOB layers /usr/share/vulkan/*/VkLayer_khronos_validation.json)
set(environment VK_ICD_FILENAMES=${driver})
if(layers)
  list(APPEND environment VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation)
endif()
set_tests_properties(postfuse-api-test PROPERTIES
  ENVIRONMENT "${environment}" FAIL_REGULAR_EXPRESSION "Validation")
