find_package(GTest REQUIRED)

# postfuse_unit_test(name [USES_MLIR] sources... [LINK libraries...])
function(postfuse_unit_test name)
  postfuse_program(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE GTest::gtest_main)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/test/unit)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()

# Gives a test lavapipe, under the validation layers, which print what they find.
function(postfuse_test_on_lavapipe name)
  file(GLOB driver /usr/share/vulkan/icd.d/lvp_icd*.json)
  file(GLOB layers /usr/share/vulkan/*/VkLayer_khronos_validation.json)
  set(environment VK_ICD_FILENAMES=${driver})
  if(layers)
    list(APPEND environment VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation)
  endif()
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${environment}" FAIL_REGULAR_EXPRESSION "Validation")
endfunction()

foreach(library Api Canonicalize Core Compiler Expand X86 Vulkan Rewrite Runtime OneDnn)
  add_subdirectory(unit/${library})
endforeach()
if(TARGET PostfusePlugin)
  add_subdirectory(Embedding/Plugin)
endif()
add_subdirectory(emulate)
add_subdirectory(fuzz)
add_subdirectory(ToLinalg/Runner)
add_subdirectory(Differential/Driver)
add_subdirectory(Vulkan/Runner)
add_subdirectory(Install)

# Optimizing these tests' own code would take far longer than running them.
foreach(test api core onednn-readers runtime vulkan)
  target_compile_options(postfuse-${test}-test PRIVATE $<$<CONFIG:Release>:-O0>)
endforeach()

find_program(POSTFUSE_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR}
  REQUIRED)
get_target_property(links_archives postfuse-compiler POSTFUSE_LINKS_ARCHIVES)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME lit COMMAND ${POSTFUSE_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR})
