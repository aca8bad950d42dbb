# The pages of docs/ that come from TableGen: the target postfuse-docs writes
# them, and a test of each fails while it is stale.

add_custom_target(postfuse-docs)

# postfuse_reference_page(page title file.td generator-flags...)
# A Page.md.in beside file.td is the template of the page.
function(postfuse_reference_page page title definitions)
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  set(generator $<TARGET_FILE:mlir-tblgen> ${ARGN} ${includes}
    -Idialects -Ipasses ${definitions})
  cmake_path(REPLACE_FILENAME definitions Page.md.in OUTPUT_VARIABLE template)
  set(script -DPAGE=docs/${page}.md -DTITLE=${title} -DTEMPLATE=${template}
    -P ${PROJECT_SOURCE_DIR}/cmake/WritePage.cmake)
  add_custom_target(postfuse-docs-${page}
    COMMAND ${CMAKE_COMMAND} "-DGENERATOR=${generator}" ${script}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} VERBATIM)
  add_dependencies(postfuse-docs postfuse-docs-${page})
  add_test(NAME docs-${page}
    COMMAND ${CMAKE_COMMAND} "-DGENERATOR=${generator}" -DCHECK=ON ${script}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

postfuse_reference_page(ops "The graph dialect" dialects/Graph/Ops.td
  -gen-dialect-doc -dialect=postfuse)
postfuse_reference_page(kernel-ops "The kernel dialect" dialects/Kernel/Ops.td
  -gen-dialect-doc -dialect=kernel)
postfuse_reference_page(passes "Passes" passes/Reference.td -gen-pass-doc)
