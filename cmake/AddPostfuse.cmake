# The functions that every directory declares its targets with.

# postfuse_find(LIBRARY|PATH|PROGRAM variable name debian-package)
function(postfuse_find kind variable name package)
  cmake_language(CALL find_${kind} ${variable} ${name})
  if(NOT ${variable})
    message(FATAL_ERROR "postfuse needs ${name}. Install it (on Debian: "
      "${package}) or set ${variable}.")
  endif()
endfunction()

# Gives `target` the project's warnings, float rules and include roots.
function(postfuse_configure target)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
    -Werror=switch # A new activation, type or primitive has to be handled everywhere.
    -ffp-contract=off)
  # Clang reports libstdc++ 12's own use of get_temporary_buffer in stable_sort.
  target_compile_options(${target} PRIVATE
    $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
  target_include_directories(${target} PRIVATE
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
endfunction()

# The same for a target that includes MLIR.
function(postfuse_configure_mlir target)
  postfuse_configure(${target})
  target_include_directories(${target} PRIVATE
    ${PROJECT_SOURCE_DIR}/dialects ${PROJECT_SOURCE_DIR}/passes)
  target_include_directories(${target} SYSTEM PRIVATE
    ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS}
    ${PROJECT_BINARY_DIR}/dialects ${PROJECT_BINARY_DIR}/passes)
  if(NOT LLVM_ENABLE_RTTI)
    target_compile_options(${target} PRIVATE -fno-rtti)
  endif()
  # Without the timestamps, a header that ccache kept is as good as a new one.
  target_compile_options(${target} PRIVATE
    "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
  target_compile_options(${target} PRIVATE ${POSTFUSE_MLIR_OPTIONS})
  # The property is read from the program or shared library that is linked.
  set(private "$<BOOL:$<TARGET_PROPERTY:POSTFUSE_LINKS_ARCHIVES>>")
  target_link_libraries(${target} PRIVATE
    "$<IF:${private},postfuse-mlir-archives,postfuse-mlir-libraries>")
  add_dependencies(${target} postfuse-generated)
  if(NOT target STREQUAL postfuse-precompiled)
    target_precompile_headers(${target} REUSE_FROM postfuse-precompiled)
  endif()
endfunction()

# postfuse_library(name [USES_MLIR] sources... [LINK libraries...])
function(postfuse_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "USES_MLIR" "" "LINK")
  add_library(${name} STATIC ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${arg_LINK})
  if(arg_USES_MLIR)
    postfuse_configure_mlir(${name})
  else()
    postfuse_configure(${name})
  endif()
endfunction()

# postfuse_program(name [USES_MLIR] sources... [LINK libraries...])
function(postfuse_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "USES_MLIR" "" "LINK")
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE ${arg_LINK})
  if(arg_USES_MLIR)
    # The precompiled header is built for libraries, and has to match.
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${name} PRIVATE -fPIC)
    postfuse_configure_mlir(${name})
  else()
    postfuse_configure(${name})
  endif()
endfunction()

# Gives `target` the name postfuse::`name`, which it also has once installed.
function(postfuse_publish target name)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  get_target_property(type ${target} TYPE)
  if(type STREQUAL EXECUTABLE)
    add_executable(postfuse::${name} ALIAS ${target})
  else()
    add_library(postfuse::${name} ALIAS ${target})
  endif()
endfunction()
